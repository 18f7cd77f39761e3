/* A host's locale and rounding mode change no document. */
#include "samples.h"
#include "support/scratch.h"

#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(host, .init = scratch_create, .fini = scratch_remove);

Test(host, directed_rounding_loads_and_saves_exactly) {
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (size_t i = 0; i < DOCUMENTS * QRL_COUNT(modes); i++) {
        char *text = sample_document(i % DOCUMENTS);
        CHECK(fesetround(modes[i / DOCUMENTS]) == 0);
        check_loads_as(i % DOCUMENTS, text, text);
        CHECK(fegetround() == modes[i / DOCUMENTS] && fesetround(FE_TONEAREST) == 0);
        qrl_text_free(text);
    }
}

/* Few machines have it ready, so it is compiled from the C library's sources. */
static void enter_german_locale(void) {
    char command[128];
    snprintf(command, sizeof command, "localedef -i de_DE -f ISO-8859-1 %s/de_DE", scratch_folder);
    if (system(command) != 0) { // NOLINT(cert-env33-c)
        cr_skip_test("the German locale needs the package locales");
    }
    CHECK(setenv("LOCPATH", scratch_folder, 1) == 0 && setlocale(LC_ALL, "de_DE"));
    CHECK(strtod("0,5", NULL) == 0.5);
}

static atomic_bool done;

static void *ask_for_conventions(void *commas) {
    do {
        *(bool *)commas &= *localeconv()->decimal_point == ',';
    } while (!done);
    return NULL;
}

Test(host, a_german_locale_with_a_thread_that_calls_localeconv) {
    char *texts[DOCUMENTS];
    for (document_kind kind = 0; kind < DOCUMENTS; kind++) {
        texts[kind] = sample_document(kind);
    }
    write_whole_file(scratch_file, texts[MODEL_DOCUMENT], strlen(texts[MODEL_DOCUMENT]));
    enter_german_locale();
    bool commas = true;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, ask_for_conventions, &commas) == 0);
    for (int round = 0; round < 100 * DOCUMENTS; round++) {
        check_loads_as(round % DOCUMENTS, texts[round % DOCUMENTS], texts[round % DOCUMENTS]);
    }
    qrl_policy *policy = NULL;
    OK(qrl_policy_load(scratch_file, &policy));
    OK(qrl_policy_save(policy, scratch_file));
    done = true;
    CHECK(pthread_join(thread, NULL) == 0 && commas && strtod("0,5", NULL) == 0.5);
    char *saved = read_whole_file(scratch_file);
    cr_assert_str_eq(saved, texts[MODEL_DOCUMENT]);
    free(saved);
    qrl_policy_free(policy);
    for (document_kind kind = 0; kind < DOCUMENTS; kind++) {
        qrl_text_free(texts[kind]);
    }
}
