/* Our conversions between doubles and decimals, against the C library's. */
#include "io/json/number.h"
#include "support/checks.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TRIALS = 200000 };

static bool same_bits(double a, double b) { return a == b && signbit(a) == signbit(b); }

static void check_parsed(const char *text) {
    const double parsed = qrl_parse_number(text, text + strlen(text));
    if (!same_bits(parsed, strtod(text, NULL))) {
        cr_assert_fail("%s gave %.17g", text, parsed);
    }
}

static void check_spelt(double value) {
    char text[QRL_SPELT_NUMBER_BYTES];
    const size_t length = qrl_spell_number(value, text);
    if (length != strlen(text) || !same_bits(strtod(text, NULL), value)) {
        cr_assert_fail("%a was spelt %s", value, text);
    }
    check_parsed(text);
}

static void check_spelt_with_neighbours(double value) {
    check_spelt(value);
    check_spelt(nextafter(value, 0));
    check_spelt(-nextafter(value, DBL_MAX));
}

Test(number, every_size_reads_back) {
    qrl_random stream = {1};
    for (int i = 0; i < TRIALS; i++) {
        check_spelt(ldexp(uniform(&stream, -1, 1), (int)qrl_random_below(&stream, 100) - 50));
    }
    for (int exponent = -1074; exponent < 1024; exponent++) {
        check_spelt_with_neighbours(ldexp(1, exponent));
        check_spelt_with_neighbours(pow(10, floor(exponent * log10(2))));
    }
    check_spelt(DBL_MAX);
}

Test(number, what_people_typed_is_spelt_as_they_did) {
    static const char *const texts[] = {"0",      "-0.0",       "1",   "-1",
                                        "0.99",   "0.1",        "100", "0.00000001",
                                        "-2.125", "4294967295", "0.3", "123456.789012345"};
    for (size_t i = 0; i < QRL_COUNT(texts); i++) {
        char text[QRL_SPELT_NUMBER_BYTES];
        qrl_spell_number(strtod(texts[i], NULL), text);
        cr_assert_str_eq(text, texts[i]);
    }
}

Test(number, any_digits_round_to_nearest) {
    qrl_random stream = {2};
    char text[64];
    for (int i = 0; i < TRIALS; i++) {
        const uint64_t digits = qrl_random_bits(&stream) >> qrl_random_below(&stream, 64);
        const int exponent = (int)qrl_random_below(&stream, 50) - 35;
        snprintf(text, sizeof text, i % 2 ? "%" PRIu64 "e%d" : "-0.0%" PRIu64 "E%+03d", digits,
                 exponent);
        check_parsed(text);
    }
    static const char *const ends[] = {"1e99999999999999999999", "1e-99999999999999999999", "-0e5",
                                       "-0", "1e0000000000000000000001"};
    for (size_t i = 0; i < QRL_COUNT(ends); i++) {
        check_parsed(ends[i]);
    }
}

/* Doubles of this size are half a unit apart. */
Test(number, ties_go_to_even_and_near_ties_do_not) {
    static const char *const fractions[] = {"25", "75", "249", "251", "749", "751"};
    qrl_random stream = {3};
    for (size_t i = 0; i < TRIALS / 10; i++) {
        char text[64];
        snprintf(text, sizeof text, "%" PRIu64 ".%s",
                 UINT64_C(1) << 51 | qrl_random_bits(&stream) >> 13,
                 fractions[i % QRL_COUNT(fractions)]);
        check_parsed(text);
    }
}
