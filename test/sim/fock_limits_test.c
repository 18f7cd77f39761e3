/* Leakage past the cutoff, and arguments and sizes that are too large. */
#include "sim/fock_fixtures.h"

#include <math.h>

/* One mode, displaced by the input. A negative `max_leak` leaves the default. */
static qrl_circuit *displacer(uint32_t cutoff, double max_leak) {
    qrl_circuit_options options;
    OK(qrl_circuit_options_init(&options, sizeof options));
    options.modes = 1;
    options.inputs = 1;
    options.cutoff = cutoff;
    options.max_leak = max_leak < 0 ? options.max_leak : max_leak;
    qrl_circuit *circuit = NULL;
    OK(qrl_circuit_create(&options, &circuit));
    fock_add_angles(circuit, "displace", 0, 0,
                    (const qrl_angle[2]){{0, &(qrl_term){1, QRL_NONE, 0}, 1}});
    fock_observe(circuit, "n0");
    return circuit;
}

static void check_leaks(qrl_circuit *circuit, double r) {
    const double batch[] = {0, r};
    double out[2 * QRL_MAX_CUTOFF];
    FAILS(qrl_circuit_expectation(circuit, NULL, 0, 2, batch, 2, out, 2), QRL_ERROR_LEAK,
          "raise the cutoff");
    FAILS(qrl_circuit_gradient(circuit, NULL, 0, 2, batch, 2, NULL, 0, NULL, 0, NULL, 0, out, 2),
          QRL_ERROR_LEAK, "raise the cutoff");
    FAILS(qrl_circuit_state(circuit, NULL, 0, &r, 1, out, 2 * fock_info(circuit).amplitudes),
          QRL_ERROR_LEAK, "raise the cutoff");
}

Test(fock, the_default_allows_a_leak_of_five_percent) {
    const double r = 2;
    double photons = 0;
    qrl_circuit *small = displacer(5, -1);
    qrl_circuit *large = displacer(10, -1);
    check_leaks(small, r);
    NEAR(fock_run(small, NULL, &r, NULL), 0.628837, 1e-6);
    NEAR(fock_run(large, NULL, &r, &photons), 0.991868, 1e-6);
    qrl_circuit_free(small);
    qrl_circuit_free(large);
}

Test(fock, max_leak_is_the_threshold_and_nothing_is_renormalised) {
    const double r = 2;
    double photons = 0;
    qrl_circuit *strict = displacer(5, 0.371);
    qrl_circuit *lenient = displacer(5, 0.372);
    check_leaks(strict, r);
    fock_run(lenient, NULL, &r, &photons);
    NEAR(photons, exp(-4) * (4 + 16 + 32 + 128.0 / 3), 1e-14);
    qrl_circuit_free(strict);
    qrl_circuit_free(lenient);
}

Test(fock, losing_everything_is_an_error_unless_allowed) {
    qrl_circuit *guarded = displacer(5, -1);
    qrl_circuit *open = displacer(5, 1);
    const double displacements[] = {30, -1e3, 1e200};
    for (size_t i = 0; i < QRL_COUNT(displacements); i++) {
        double photons = 1;
        double slope = 1;
        check_leaks(guarded, displacements[i]);
        OK(qrl_circuit_gradient(open, NULL, 0, 1, &displacements[i], 1, NULL, 0, &photons, 1, NULL,
                                0, &slope, 1));
        NEAR(photons, 0, 1e-300);
        NEAR(slope, 0, 1e-300);
    }
    qrl_circuit_free(guarded);
    qrl_circuit_free(open);
}

Test(fock, an_argument_that_overflows_is_an_error) {
    const char *const gates[] = {"displace", "squeeze",      "rotate",
                                 "kerr",     "beamsplitter", "cross_kerr"};
    const double huge = 1e200;
    for (size_t i = 0; i < QRL_COUNT(gates); i++) {
        qrl_circuit *circuit = fock_create(2, 4, 1, 0);
        fock_add(circuit, "displace", 0, 0, 0.5, 0);
        fock_add_angles(circuit, gates[i], 0, 1,
                        (const qrl_angle[2]){{0, &(qrl_term){huge, 0, QRL_NONE}, 1}});
        double norm = 0;
        FAILS(qrl_circuit_norm(circuit, &huge, 1, 1, NULL, 0, &norm, 1), QRL_ERROR_NUMERIC,
              "overflowed");
        qrl_circuit_free(circuit);
    }
}
