#include "common/text/parse.h"
#include "common/text/text.h"
#include "tests/support/support.h"

Test(common, map_agrees_with_a_plain_array)
{
    AUTO(map_deinit) struct map map = {};
    uint32_t expected[500] = {};
    uint64_t seed = 1;
    for (uint32_t step = 1; step < 50000; step++) {
        uint64_t key = next_random(&seed) % LENGTH_OF(expected);
        cr_assert_eq(map_get(&map, key << 31), expected[key]);
        expected[key] = next_random(&seed) % 2 ? step : 0;
        if (expected[key])
            map_put(&map, key << 31, step);
        else
            map_remove(&map, key << 31);
    }
}

Test(common, pool_numbers_each_string_once)
{
    AUTO(string_pool_deinit) struct string_pool pool = {};
    cr_assert_eq(string_pool_add(&pool, ""), 0);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 1; i < 5000; i++) {
            AUTO_FREE char *text = text_format("%*u", (int)(i % 90), i);
            cr_assert_eq(string_pool_add(&pool, text), i);
            cr_assert_str_eq(string_pool_text(&pool, i), text);
        }
    }
}

Test(common, printable_text_keeps_accents_and_escapes_controls)
{
    cr_assert_str_eq(keep(text_printable("caf\xc3\xa9 \x1b[2J\n\xff\xc2\x9b\xed\xa0\x80")),
                     "caf\xc3\xa9 \\x1b[2J\\x0a\\xff\\xc2\\x9b\\xed\\xa0\\x80");
}

Test(common, option_values_take_what_users_type)
{
    uint64_t value;
    assert_no_error(parse_duration("-d", " 1.5 MS\r", &value));
    cr_assert_eq(value, 1500000);
    assert_no_error(parse_size("--max-size", "2MiB", &value));
    cr_assert_eq(value, 2 * MIB);
    assert_no_error(parse_integer("-F", "10k", 1, 100000, &value));
    cr_assert_eq(value, 10000);

    const char *const bad[] = {"", "-1", "nan", "0x10", "1,5", "1e99", "3 weeks", "1s x"};
    for (size_t i = 0; i < LENGTH_OF(bad); i++) {
        struct error *error = parse_duration("-d", bad[i], &value);
        cr_assert_not_null(error, "'%s' was taken", bad[i]);
        error_free(error);
    }
}

Test(common, choices_may_be_shortened_while_unambiguous)
{
    const char *const choices[] = {"text", "total", "total:cumulative", nullptr};
    int index;
    assert_no_error(parse_choice("--x", "Total", choices, &index));
    cr_assert_eq(index, 1);
    assert_no_error(parse_choice("--x", "te", choices, &index));
    cr_assert_eq(index, 0);
    struct error *error = parse_choice("--x", "t", choices, &index);
    cr_assert_str_eq(error->message,
                     "--x: 't' is ambiguous; choose from text, total, total:cumulative");
    error_free(error);
}

Test(common, a_list_of_choices_gives_a_bit_for_each)
{
    const char *const choices[] = {"module", "file", "function", "all", nullptr};
    unsigned chosen;
    assert_no_error(parse_choices("--x", "Function, mod:\r", choices, &chosen));
    cr_assert_eq(chosen, 5);
    assert_no_error(parse_choices("--x", "ALL", choices, &chosen));
    cr_assert_eq(chosen & 7, 7);
    const char *const bad[] = {"", ":", "file:f", "file:line"};
    for (size_t i = 0; i < LENGTH_OF(bad); i++) {
        struct error *error = parse_choices("--x", bad[i], choices, &chosen);
        cr_assert_not_null(error, "'%s' was taken", bad[i]);
        error_free(error);
    }
}
