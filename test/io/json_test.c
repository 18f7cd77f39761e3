/* Our JSON reader and writer against Jansson, on random values. */
#include "io/json/read.h"
#include "io/json/write.h"
#include "samples.h"

#include <math.h>
#include <stdlib.h>

enum { TREES = 1500, DEEPEST = 5 };

static json_t *random_string(qrl_random *stream) {
    static const char *const pieces[] = {"a",
                                         "Z",
                                         " ",
                                         "\"",
                                         "\\",
                                         "/",
                                         "[",
                                         "]",
                                         "{",
                                         "}",
                                         ",",
                                         ":",
                                         "\n",
                                         "\t",
                                         "\x01",
                                         "\x7f",
                                         "é",
                                         "∑",
                                         "\xf0\x9f\x8e\xb2",
                                         "\\u",
                                         "0041"};
    qrl_text text = {0};
    qrl_text_append(&text, "", 0);
    for (uint32_t count = qrl_random_below(stream, 10); count > 0; count--) {
        qrl_text_printf(&text, "%s", pieces[qrl_random_below(stream, QRL_COUNT(pieces))]);
    }
    json_t *string = json_string(text.data);
    free(text.data);
    return string;
}

static json_t *random_scalar(qrl_random *stream) {
    const int exponent = (int)qrl_random_below(stream, 2000) - 1000;
    switch (qrl_random_below(stream, 6)) {
    case 0:
        return json_real(round(uniform(stream, -100, 100)));
    case 1:
        return json_real(ldexp(uniform(stream, -1, 1), exponent));
    case 2:
        return json_real(ldexp(uniform(stream, -1, 1), exponent / 20));
    case 3:
        return exponent % 3 ? json_boolean(exponent > 0) : json_null();
    default:
        return random_string(stream);
    }
}

// NOLINTBEGIN(misc-no-recursion): DEEPEST bounds the depth.
static json_t *random_container(qrl_random *stream, int depth) {
    json_t *container = qrl_random_below(stream, 2) ? json_array() : json_object();
    for (uint32_t count = qrl_random_below(stream, 6); count > 0; count--) {
        const bool nests = depth < DEEPEST && qrl_random_below(stream, 3) == 0;
        json_t *item = nests ? random_container(stream, depth + 1) : random_scalar(stream);
        json_t *key = random_string(stream);
        CHECK((json_is_array(container)
                   ? json_array_append_new(container, item)
                   : json_object_set_new(container, json_string_value(key), item)) == 0);
        json_decref(key);
    }
    return container;
}

static json_t *read_scalar(qrl_json value) {
    if (*value.start == '"') {
        qrl_text text = {0};
        OK(qrl_json_read_text(value, "a string", &text));
        json_t *string = json_stringn(text.data, text.length);
        free(text.data);
        return string;
    }
    if (strchr("tfn", *value.start)) {
        return qrl_json_is_none(value) ? json_null() : json_boolean(*value.start == 't');
    }
    double real = 0;
    OK(qrl_json_read_real(value, "a number", &real));
    return json_real(real);
}

static json_t *read_tree(qrl_json value) {
    json_t *tree = NULL;
    if (*value.start == '[') {
        tree = json_array();
        for (qrl_json item = {0}; qrl_json_next(value, &item);) {
            json_array_append_new(tree, read_tree(item));
        }
    } else if (*value.start == '{') {
        qrl_json_object object;
        OK(qrl_json_open(value, "an object", &object));
        tree = json_object();
        for (size_t i = 0; i < object.count; i++) {
            const char *key = object.members[i].key;
            json_object_set_new(tree, key, read_tree(qrl_json_get(&object, key)));
        }
        OK(qrl_json_close(&object));
    }
    return tree ? tree : read_scalar(value);
}

static void write_tree(qrl_text *text, const char *key, json_t *tree) {
    if (json_is_array(tree)) {
        qrl_json_begin(text, key, '[');
        for (size_t i = 0; i < json_array_size(tree); i++) {
            write_tree(text, NULL, json_array_get(tree, i));
        }
        qrl_json_end(text, ']');
    } else if (json_is_object(tree)) {
        const char *name = NULL;
        json_t *member = NULL;
        qrl_json_begin(text, key, '{');
        json_object_foreach(tree, name, member) { write_tree(text, name, member); }
        qrl_json_end(text, '}');
    } else if (json_is_string(tree)) {
        qrl_json_put_text(text, key, json_string_value(tree));
    } else if (json_is_real(tree)) {
        qrl_json_put_real(text, key, json_real_value(tree));
    } else {
        char *word = json_dumps(tree, JSON_ENCODE_ANY);
        qrl_json_put_copy(text, key, (qrl_json){word, word + strlen(word)});
        free(word);
    }
}
// NOLINTEND(misc-no-recursion)

/* Scans a block of the exact size, so that the sanitizer sees any read past its end. */
static uint64_t check_read_as(const char *text, const json_t *expected) {
    const size_t length = strlen(text);
    char *exact =
        memcpy(malloc(length), text, length); // NOLINT(bugprone-not-null-terminated-result)
    qrl_json root;
    uint64_t checksum = 0;
    OK(qrl_json_scan(exact, length, &root, &checksum));
    json_t *found = read_tree(root);
    cr_assert(json_equal(found, expected), "%s", text);
    json_decref(found);
    free(exact);
    return checksum;
}

Test(json, we_read_what_jansson_writes_and_it_reads_what_we_write) {
    static const size_t styles[] = {JSON_COMPACT, JSON_INDENT(2) | JSON_SORT_KEYS,
                                    JSON_ENSURE_ASCII | JSON_ESCAPE_SLASH};
    for (uint64_t seed = 0; seed < TREES; seed++) {
        json_t *tree = random_container(&(qrl_random){seed}, 1);
        qrl_text ours = {0};
        write_tree(&ours, NULL, tree);
        json_t *parsed = json_loads(ours.data, JSON_DECODE_INT_AS_REAL, NULL);
        CHECK(json_equal(parsed, tree));
        const uint64_t checksum = check_read_as(ours.data, tree);
        for (size_t i = 0; i < QRL_COUNT(styles); i++) {
            char *theirs = json_dumps(tree, styles[i]);
            CHECK(check_read_as(theirs, tree) == checksum);
            free(theirs);
        }
        free(ours.data);
        json_decref(parsed);
        json_decref(tree);
    }
}

/* Jansson also refuses what is sound but has no value in it, such as 1e999 or half a character. */
static bool is_beyond_jansson(const json_error_t *error) {
    return json_error_code(error) == json_error_numeric_overflow ||
           json_error_code(error) == json_error_duplicate_key || strstr(error->text, "Unicode");
}

/* Returns whether the text is still JSON. */
static bool check_verdict(const char *text, const json_t *original, uint64_t checksum) {
    json_error_t error;
    json_t *parsed = json_loads(
        text, JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);
    if (parsed) {
        CHECK((check_read_as(text, parsed) == checksum) == json_equal(parsed, original));
    } else if (!is_beyond_jansson(&error)) {
        FAILS(qrl_json_scan(text, strlen(text), &(qrl_json){0}, &checksum), QRL_ERROR_FORMAT,
              "expected");
    }
    json_decref(parsed);
    return parsed != NULL;
}

Test(json, a_changed_byte_gets_janssons_verdict_and_changes_the_checksum_with_the_meaning) {
    static const char marks[] = "\"\\[]{},: \n\x01-+.eE0123456789utnx";
    int sound = 0;
    for (uint64_t seed = 0; seed < TREES; seed++) {
        qrl_random stream = {seed};
        json_t *tree = random_container(&stream, 1);
        char *text = json_dumps(tree, JSON_ENSURE_ASCII);
        const uint64_t checksum = check_read_as(text, tree);
        for (int change = 0; change < 20; change++) {
            char *at = text + qrl_random_below(&stream, (uint32_t)strlen(text));
            const char old = *at;
            *at = marks[qrl_random_below(&stream, sizeof marks)];
            sound += check_verdict(text, tree, checksum);
            *at = old;
        }
        free(text);
        json_decref(tree);
    }
    CHECK(sound > TREES && sound < 15 * TREES);
}

Test(json, every_opening_of_sound_text_passes_and_leaves_no_message) {
    for (uint64_t seed = 0; seed < TREES / 10; seed++) {
        json_t *tree = random_container(&(qrl_random){seed}, 1);
        char *text = json_dumps(tree, JSON_ENSURE_ASCII | JSON_INDENT(1));
        for (size_t length = 0; length <= strlen(text); length++) {
            OK(qrl_json_scan_opening(text, length));
        }
        free(text);
        json_decref(tree);
    }
    cr_assert_str_empty(qrl_last_error());
    FAILS(qrl_json_scan_opening("[1,,", 4), QRL_ERROR_FORMAT, "column 4");
}

static qrl_status read_packed(const char *text, double *values, size_t length) {
    return qrl_json_fill_reals((qrl_json){text, text + strlen(text)}, "packed", values, length);
}

/* From Python: base64.b64encode(struct.pack("<3d", 1, -0.1, 1e300)), and shorter ones. */
Test(json, packed_arrays_are_little_endian_doubles_in_base64) {
    static const char *const texts[] = {"\"\"", "\"AAAAAAAA8D8=\"", "\"AAAAAAAA8D+amZmZmZm5vw==\"",
                                        "\"AAAAAAAA8D\\u002BamZmZmZm5v5x1AIg85Dd+\""};
    const double expected[] = {1, -0.1, 1e300};
    double values[3];
    for (size_t length = 0; length < QRL_COUNT(texts); length++) {
        OK(read_packed(texts[length], values, length));
        ALL_NEAR(values, expected, length, 0);
    }
    FAILS(read_packed(texts[3], values, 2), QRL_ERROR_FORMAT, "has 3 numbers, but must have 2");
    static const char *const damaged[] = {"\"AAAAAAAA8D8\"", "\"AAAAAAAA8D8A\"", "\"AAAA_AAA8D8=\"",
                                          "\"AAAA=AAA8D8=\""};
    for (size_t i = 0; i < QRL_COUNT(damaged); i++) {
        FAILS(read_packed(damaged[i], values, 1), QRL_ERROR_FORMAT, "Base64");
    }
}

Test(json, long_arrays_are_packed_and_keep_every_bit) {
    enum { LONGEST = 1200 };
    static uint64_t bits[2][LONGEST];
    qrl_random stream = {1};
    for (size_t i = 0; i < LONGEST; i++) {
        bits[0][i] = qrl_random_bits(&stream);
    }
    for (size_t length = 1025; length <= LONGEST; length++) {
        qrl_text text = {0};
        qrl_json_put_reals(&text, NULL, (const double *)bits[0], length);
        CHECK(text.length < 11 * length);
        OK(read_packed(text.data, (double *)bits[1], length));
        CHECK(memcmp(bits[0], bits[1], length * sizeof **bits) == 0);
        free(text.data);
    }
}
