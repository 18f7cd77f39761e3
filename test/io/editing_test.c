/* What other programs and people may do to a document, and what they may not. */
#include "base/text.h"
#include "io/document.h"
#include "samples.h"
#include "support/scratch.h"
#include "train/trainer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static char *texts[DOCUMENTS];

static void start(void) {
    scratch_create();
    for (document_kind kind = 0; kind < DOCUMENTS; kind++) {
        texts[kind] = sample_document(kind);
    }
}

static void stop(void) {
    for (document_kind kind = 0; kind < DOCUMENTS; kind++) {
        qrl_text_free(texts[kind]);
    }
    scratch_remove();
}

TestSuite(editing, .init = start, .fini = stop);

/* ---- The checksum ---- */

Test(editing, every_changed_digit_is_caught_or_means_the_same) {
    for (document_kind kind = 0; kind < DOCUMENTS; kind++) {
        char *text = strdup(texts[kind]);
        int caught = 0;
        for (char *at = strstr(text, "version") + strlen("version\":2"); *at; at++) {
            const char digit = *at;
            *at = (char)(isdigit(digit) ? '1' + (digit - '0') % 9 : digit);
            if (*at != digit && reload(kind, text, NULL) == QRL_OK) {
                check_loads_as(kind, text, texts[kind]); /* a 17th digit may not matter */
            } else if (*at != digit) {
                caught += strstr(qrl_last_error(), "delete the key \"checksum\"") != NULL;
            }
            *at = digit;
        }
        CHECK(caught > 100);
        free(text);
    }
}

/* Any change to the hash would make every saved file look damaged. */
Test(editing, a_checksum_from_an_earlier_build_still_holds) {
    char *text = read_whole_file("test/data/model_v2.json");
    CHECK(strstr(text, "\"checksum\"") != NULL);
    OK(reload(MODEL_DOCUMENT, text, NULL));
    free(text);
}

Test(editing, a_model_edited_on_purpose_drops_its_checksum) {
    json_t *model = json_loads(texts[MODEL_DOCUMENT], 0, NULL);
    json_array_set_new(json_object_get(model, "params"), 1, json_real(0.125));
    FAILS(reload_edited(MODEL_DOCUMENT, model, NULL), QRL_ERROR_FORMAT,
          "if you edited it on purpose, delete the key \"checksum\"");
    json_object_del(model, "checksum");
    char *again = NULL;
    OK(reload_edited(MODEL_DOCUMENT, model, &again));
    CHECK(strstr(again, ",0.125]") && strstr(again, "\"checksum\""));
    qrl_text_free(again);
    json_decref(model);
}

/* Copies a string with each of its ASCII characters escaped, and returns what follows. */
static const char *escape_string(qrl_text *out, const char *at) {
    qrl_text_append(out, at++, 1);
    while (*at != '"') {
        const int kept = *at == '\\' ? (at[1] == 'u' ? 6 : 2) : (*at & 0x80) != 0;
        kept ? qrl_text_append(out, at, (size_t)kept) : qrl_text_printf(out, "\\u%04X", *at);
        at += kept ? kept : 1;
    }
    qrl_text_append(out, at, 1);
    return at + 1;
}

static char *respell(const char *text, const char *number_format) {
    qrl_text out = {0};
    qrl_text_printf(&out, "\xef\xbb\xbf\r\n");
    for (char *end = NULL; *text;) {
        if (*text == '"') {
            text = escape_string(&out, text);
        } else if (*text == '-' || isdigit(*text)) {
            qrl_text_printf(&out, number_format, strtod(text, &end));
            text = end;
        } else {
            qrl_text_printf(&out, isalpha(*text) ? "%c" : " %c\r\n\t", *text);
            text++;
        }
    }
    return out.data;
}

Test(editing, spelling_and_line_ends_do_not_matter) {
    static const char *const formats[] = {"%.17g", "%.16e", "%.40E", "%.17G"};
    for (size_t i = 0; i < DOCUMENTS * QRL_COUNT(formats); i++) {
        char *text = respell(texts[i % DOCUMENTS], formats[i / DOCUMENTS]);
        check_loads_as(i % DOCUMENTS, text, texts[i % DOCUMENTS]);
        free(text);
    }
}

Test(editing, a_large_integer_may_be_written_out) {
    const char *text = texts[CIRCUIT_DOCUMENT];
    const char *large = strstr(text, "1.5000000000000001e+300");
    qrl_text out = {0};
    qrl_text_printf(&out, "%.*s%.0f%s", (int)(large - text), text, 1.5e300, strchr(large, ','));
    check_loads_as(CIRCUIT_DOCUMENT, out.data, text);
    free(out.data);
}

static void check_resaved_by(const char *filter) {
    char command[256];
    snprintf(command, sizeof command, "cd %s && %s <saved.json >again && mv again saved.json",
             scratch_folder, filter);
    for (document_kind kind = 0; kind < DOCUMENTS; kind++) {
        write_whole_file(scratch_file, texts[kind], strlen(texts[kind]));
        const int status = system(command); // NOLINT(cert-env33-c)
        if (WEXITSTATUS(status) == 127) {
            cr_skip_test("there is no %s", filter);
        }
        char *text = read_whole_file(scratch_file);
        CHECK(status == 0 && strcmp(text, texts[kind]) != 0 && strstr(text, "\"checksum\""));
        check_loads_as(kind, text, texts[kind]);
        free(text);
    }
}

Test(editing, python_may_save_it_again) {
    check_resaved_by("python3 -X utf8 -m json.tool --sort-keys");
}

Test(editing, jq_may_save_it_again) {
    check_resaved_by("jq .");
    check_resaved_by("jq --sort-keys --ascii-output --tab .");
}

/* ---- Keys and versions ---- */

static void check_misspelling(document_kind kind, json_t *root, json_t *object, const char *key) {
    char wrong[64];
    char right[64];
    snprintf(wrong, sizeof wrong, "%sx", key);
    snprintf(right, sizeof right, "\"%s\" is missing", key);
    json_object_set(object, wrong, json_object_get(object, key));
    FAILS(reload_edited(kind, root, NULL), QRL_ERROR_FORMAT, wrong);
    json_object_del(object, key);
    CHECK(reload_edited(kind, root, NULL) == QRL_ERROR_FORMAT);
    cr_assert(strstr(qrl_last_error(), wrong) || strstr(qrl_last_error(), right), "%s: %s", wrong,
              qrl_last_error());
    json_object_set(object, key, json_object_get(object, wrong));
    json_object_del(object, wrong);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is that of our own documents.
static int misspell_each_key(document_kind kind, json_t *root, json_t *value) {
    int count = 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        count += misspell_each_key(kind, root, json_array_get(value, i));
    }
    json_t *members = json_is_object(value) ? json_copy(value) : NULL;
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(members, key, member) {
        check_misspelling(kind, root, value, key);
        count += 1 + misspell_each_key(kind, root, member);
    }
    json_decref(members);
    return count;
}

Test(editing, every_misspelt_key_is_refused_by_name) {
    for (document_kind kind = 0; kind < DOCUMENTS; kind++) {
        json_t *document = editable(texts[kind]);
        CHECK(misspell_each_key(kind, document, document) > 30);
        json_decref(document);
    }
}

Test(editing, newer_and_other_documents_are_named) {
    for (document_kind kind = 0; kind < DOCUMENTS; kind++) {
        json_t *document = json_loads(texts[kind], 0, NULL);
        json_object_set_new(document, "version", json_integer(QRL_FORMAT_VERSION + 1));
        json_object_set_new(document, "novelty", json_true());
        FAILS(reload_edited(kind, document, NULL), QRL_ERROR_FORMAT,
              "has version 3, which needs a newer libqrl");
        FAILS(reload((kind + 1) % DOCUMENTS, texts[kind], NULL), QRL_ERROR_FORMAT,
              json_string_value(json_object_get(document, "format")));
        json_decref(document);
    }
    FAILS(reload(MODEL_DOCUMENT, "{}", NULL), QRL_ERROR_FORMAT, "\"format\" is missing");
    FAILS(reload(MODEL_DOCUMENT, "[]", NULL), QRL_ERROR_FORMAT, "must hold an object");
    FAILS(
        reload(MODEL_DOCUMENT, "{\"format\":\"libqrl-model\",\"version\":2,\"head\":\"x\"}", NULL),
        QRL_ERROR_FORMAT, "unknown head \"x\"; the choices are auto born");
}

/* ---- Defaults ---- */

/* Loads the document without one member of `object`, which then saves with `usual` there. */
static void check_default(document_kind kind, const char *object, const char *key, json_t *usual) {
    json_t *document = editable(texts[kind]);
    json_t *holder = object ? json_object_get(document, object) : document;
    char *again = NULL;
    CHECK(json_object_del(holder, key) == 0);
    OK(reload_edited(kind, document, &again));
    json_t *saved = editable(again);
    json_object_set_new(holder, key, usual);
    cr_assert(json_equal(saved, document), "%s", key);
    json_decref(saved);
    json_decref(document);
    qrl_text_free(again);
}

Test(editing, absent_keys_take_their_defaults) {
    check_default(CIRCUIT_DOCUMENT, NULL, "max_leak", json_real(0.05));
    check_default(CIRCUIT_DOCUMENT, NULL, "precision", json_string("float64"));
    check_default(MODEL_DOCUMENT, NULL, "scale", json_pack("[fff]", 1.0, 1.0, 1.0));
    check_default(MODEL_DOCUMENT, NULL, "centre", json_pack("[fff]", 0.0, 0.0, 0.0));
    check_default(MODEL_DOCUMENT, NULL, "readings", json_string("inf"));
    check_default(CHECKPOINT_DOCUMENT, "state", "actor.adam_steps", json_pack("[f]", 0.0));
    check_default(CHECKPOINT_DOCUMENT, "history", "steps", json_pack("[ff]", 0.0, 0.0));
    check_default(CHECKPOINT_DOCUMENT, "progress", "late_count", json_real(0));
}

/* So a checkpoint outlives the arrival of any option. */
static void check_absent_options(qrl_trainer *trainer) {
    char *text = NULL;
    OK(qrl_trainer_to_json(trainer, &text));
    json_t *document = editable(text);
    qrl_text_free(text);
    const char *algorithm = qrl_algorithm_choices.names[trainer->options.algorithm];
    json_object_set_new(document, "options", json_pack("{ss}", "algorithm", algorithm));
    json_object_del(document, "state");
    text = json_dumps(document, 0);
    qrl_trainer *loaded = NULL;
    OK(qrl_trainer_from_json(text, strlen(text), trainer->env, NULL, &loaded));
    const qrl_trainer_options usual =
        options_for(trainer->actor.policy, trainer->env, trainer->options.algorithm, 0);
    for (size_t i = 0; i < qrl_trainer_options_record.count; i++) {
        const qrl_field *field = &qrl_trainer_options_record.fields[i];
        cr_assert(qrl_field_get(field, &loaded->options) == qrl_field_get(field, &usual), "%s",
                  field->name);
    }
    qrl_trainer_free(loaded);
    json_decref(document);
    free(text);
}

Test(editing, absent_options_take_their_algorithms_defaults) {
    qrl_env *envs[] = {NULL, plant_env(REAL_ACTIONS)};
    OK(qrl_env_create_bandit(2, 2, (double[]){0.1, 0.8, 0.7, 0.2}, 4, &envs[0]));
    for (int32_t algorithm = 1; qrl_algorithm_choices.names[algorithm]; algorithm++) {
        qrl_trainer *trainer = quick_trainer(envs[0], algorithm, QRL_OPTIMIZER_ADAM, ON_QUBITS);
        trainer =
            trainer ? trainer : quick_trainer(envs[1], algorithm, QRL_OPTIMIZER_ADAM, ON_QUBITS);
        check_absent_options(trainer);
        qrl_trainer_free(trainer);
    }
    qrl_env_free(envs[0]);
    qrl_env_free(envs[1]);
}

/* Sets every field to something legal for its type that is not its default. */
static void unsettle(const qrl_record *record, void *values) {
    qrl_record_fill(record, values);
    for (const qrl_field *field = record->fields; field < record->fields + record->count; field++) {
        const double number = (double)(field - record->fields) + 1000;
        const bool small = field->kind == QRL_FIELD_FLAG || field->kind == QRL_FIELD_CHOICE;
        if (field->kind == QRL_FIELD_LONG_COUNT) {
            *(uint64_t *)((char *)values + field->offset) = UINT64_MAX - (uint64_t)number;
        } else if (field->kind != QRL_FIELD_RESERVED) {
            qrl_field_set(field, values, small ? field->usual == 0 : number / 3);
        }
    }
}

static void check_record(const qrl_record *record) {
    void *values = malloc(record->size);
    void *loaded = malloc(record->size);
    qrl_text text = {0};
    qrl_json_object object;
    unsettle(record, values);
    qrl_json_begin(&text, NULL, '{');
    qrl_json_put_fields(&text, record, values);
    qrl_json_end(&text, '}');
    qrl_record_fill(record, loaded);
    OK(qrl_json_open((qrl_json){text.data, text.data + text.length}, "a record", &object));
    OK(qrl_json_read_fields(&object, record, loaded));
    OK(qrl_json_close(&object));
    cr_assert(memcmp(loaded, values, record->size) == 0, "%s", text.data);
    free(text.data);
    free(loaded);
    free(values);
}

#define CHECK_RECORD(name) check_record(&qrl_##name##_record);

Test(editing, every_field_of_the_schema_can_be_saved) {
    check_record(&qrl_tally_record);
    QRL_EACH_RECORD(CHECK_RECORD)
}
