#include "analyze/model/sums.h"
#include "common/text/text.h"
#include "tests/reports/fixtures.h"

/* The keys start sparse, fill in, and gain outliers, so the rows move between map and array. */
Test(model, sums_agree_with_a_plain_array_however_the_keys_lie)
{
    enum {
        KEYS = 5000
    };
    for (uint64_t round = 0, seed = 1; round < 12; round++) {
        AUTO(sums_deinit) struct sums sums = {1 + round % 3};
        AUTO_FREE uint64_t *expected = NEW_N(uint64_t, KEYS);
        uint64_t stride = 1ULL << 3 * (round % 4), keys[KEYS], values[KEYS * 3];
        if (round >= 8)
            sums_expect(&sums, KEYS / 2, KEYS);
        for (size_t i = 0; i < KEYS; i++) {
            size_t key = next_random(&seed) % (round % 2 ? KEYS : i + 1);
            keys[i] = key * stride;
            for (size_t sum = 0; sum < sums.width; sum++)
                values[i * sums.width + sum] = i + 1;
            expected[key] += i + 1;
        }
        sums_add_many(&sums, keys, values, KEYS);
        cr_assert_eq(sums.keys.items[0], keys[0]);
        for (size_t key = 0; key < KEYS; key++) {
            const uint64_t *found = sums_find(&sums, key * stride);
            cr_assert_eq(found ? found[sums.width - 1] : 0, expected[key]);
        }
    }
}

/* Calls go through three addresses of each function. Gives the sample as a line of folded text. */
static char *add_random_sample(struct synthetic *trace, uint64_t *seed)
{
    struct trace_tables *tables = &trace->tables;
    char *folded = nullptr;
    uint32_t stack = 0;
    for (size_t depth = 1 + next_random(seed) % 7; depth--;) {
        char name[] = {(char)('a' + next_random(seed) % 4), 0};
        uint32_t alone = synthetic_stack(trace, name), frame = tables->stacks.items[alone].frame;
        frame = trace_add_frame(tables, tables->frames.items[frame].symbol,
                                trace_frame_address(tables, frame) + next_random(seed) % 3);
        stack = trace_add_stack(tables, stack, frame);
        text_append(&folded, ";", "%s", name);
    }
    trace_writer_add(trace->writer, trace->stream, (uint64_t[]){0, trace->thread, 0, stack, 1});
    return keep(folded);
}

Test(model, the_call_tree_of_all_samples_and_of_a_few_is_that_of_their_names)
{
    struct synthetic *trace = synthetic_create(1);
    AUTO_FCLOSE FILE *listed = fopen(scratch_path("samples"), "w");
    uint64_t seed = 11;
    for (uint32_t i = 0; i < 6000; i++) {
        synthetic_thread(trace, "app", 100, "worker", 100 + i % 50);
        fprintf(listed, "%u %s\n", 100 + i % 50, add_random_sample(trace, &seed));
    }
    fflush(listed);
    synthetic_save(trace, "calrec.clt");
    const char *fold = "cut -d' ' -f2 | LC_ALL=C sort | uniq -c | awk '{ print $2, $1 }'";
    cr_assert_str_eq(run_ok("calrep export"), run_ok("<samples %s", fold));
    cr_assert_str_eq(run_ok("calrep export --thread 107"), run_ok("grep ^107 samples | %s", fold));
    cr_assert_str_eq(run_ok("calrep export --skip-functions '^b$' | grep -v '^\\['"),
                     run_ok("sed 's/b;//g; s/;b$//' samples | grep -v ' b$' | %s", fold));
}
