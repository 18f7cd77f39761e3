/* The writers under the exports, which know no policy. */
#include "export/qasm_circuit.h"
#include "support/fixtures.h"

#include <stdlib.h>
#include <string.h>

Test(source, expands_marks_in_templates_but_not_in_arguments) {
    char long_word[2000] = {0};
    memset(long_word, '@', sizeof long_word - 1);
    qrl_text text = {0};
    const qrl_source source = {&text, "pole", true};
    qrl_emit(&source, "$ @_a = exp`(1) % 2;");
    qrl_emitf(&source, " /* %s */ $ @_b[]", "@$`%n");
    qrl_emit_reals(&source, (double[]){1, -0.0, 0.1, 1e-60, -2.5e20}, 5);
    cr_assert_str_eq(text.data, "float pole_a = expf(1) % 2; /* @$`%n */ float pole_b[] = {\n"
                                "    1.0f, 0.0f, 0.100000001f, 0.0f,\n    -2.50000005e+20f,\n};\n");
    qrl_emitf(&source, "%s", long_word);
    CHECK(strstr(text.data, long_word));
    qrl_emit_real(&source, 1e39);
    qrl_emitf(&source, "%d", 1);
    FAILS(text.status, QRL_ERROR_NUMERIC, "1e+39, which no float holds");
    free(text.data);
}

Test(source, openqasm_subtracts_centres_and_divides_by_scales) {
    qrl_circuit *circuit = empty_circuit(1, 1, 3);
    const qrl_term terms[] = {{1, 0, 0}, {-1, QRL_NONE, 1}, {1, 0, 2}, {0.5, 0, QRL_NONE}};
    OK(qrl_circuit_add(circuit, "ry", &(uint32_t){0}, 1, &(qrl_angle){1, terms, 4}, 1));
    qrl_text text = {0};
    const qrl_input_map map = {(double[]){1e5, -2, 0}, (double[]){8, 0.5, 1}};
    OK(qrl_write_qasm_circuit(&text, circuit, &(double){3}, map));
    CHECK(strstr(text.data, "\nry(2.5 + 0.375 * (s0 - 100000.0)\n"
                            "        - 2.0 * (s1 + 2.0) + 3.0 * s2) q[0];\n"));
    free(text.data);
    qrl_circuit_free(circuit);
}
