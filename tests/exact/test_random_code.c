/*
 * Random x86-64 functions, packed tightly, with jumps to every place. The program tallies its own
 * calls at each call and tail call: every count must equal that, or be listed as missing.
 */
#include "common/elf/elf_file.h"
#include "common/text/text.h"
#include "tests/exact/counted.h"

enum {
    FUNCTIONS = 400,
    MAX_STEPS = 10,
};

/* rax carries the result. r8 is fuel, which each backward jump burns. */
static void write_step(FILE *out, uint64_t *seed, int function, int step, int steps)
{
    static const char *const plain[] = {
        "inc %eax",           "cwtl",
        "add %edx, %eax",     "lea 7(%rax,%rax,2), %rax",
        "rol $3, %rax",       "xchg %eax, %edx",
        "adc $1, %eax",       "xor mix(%rip), %eax",
        "movq $5, mix(%rip)", ".rept 40; inc %rax; .endr",
    };
    uint64_t kind = next_random(seed) % 16, choice = next_random(seed);
    int callee = function + 1 + (int)(choice % 20);
    fprintf(out, ".L%d_%d: ", function, step);
    if (kind < 3)
        fprintf(out, "dec %%r8d; jg .L%d_%d\n", function, (int)(choice % (step + 1)));
    else if (kind < 5)
        fprintf(out, "js .L%d_%d\n", function, step + 1 + (int)(choice % (steps - step)));
    else if (kind == 5 && callee < FUNCTIONS)
        fprintf(out, "call f%d; incq tally+%d(%%rip)\n", callee, 8 * callee);
    else if (kind == 6 && callee < FUNCTIONS)
        fprintf(out, "incq tally+%d(%%rip); jmp f%d\n", 8 * callee, callee);
    else
        fprintf(out, "%s\n", plain[choice % LENGTH_OF(plain)]);
}

static void write_program(uint64_t seed)
{
    FILE *out = fopen(scratch_path("random.s"), "w");
    for (int function = 0; function < FUNCTIONS; function++) {
        int steps = (int)(next_random(&seed) % MAX_STEPS);
        fprintf(out, ".p2align %d; .type f%d, @function; f%d: .cfi_startproc\n",
                next_random(&seed) % 3 ? 4 : 0, function, function);
        for (int step = 0; step < steps; step++)
            write_step(out, &seed, function, step, steps);
        fprintf(out, ".L%d_%d: ret; .cfi_endproc; .size f%d, . - f%d\n", function, steps, function,
                function);
    }
    fputs(".globl run_all, tally; run_all: mov $1, %eax; xor %edx, %edx\n", out);
    for (int function = 0; function < FUNCTIONS; function++)
        fprintf(out, "mov $6, %%r8d; cmp $1, %%r8d; call f%d; incq tally+%d(%%rip)\n", function,
                8 * function);
    fprintf(out, "ret; .data; mix: .quad 99; tally: .zero %d; .section .note.GNU-stack\n",
            8 * FUNCTIONS);
    cr_assert_eq(fclose(out), 0);
    run_ok("echo 'long run_all(void), tally[%d]; int printf(const char *, ...); int main(void) {"
           "  for (int i = 0; i < 2; i++) printf(\"%%ld \", run_all());"
           "  for (int i = 0; i < %d; i++) printf(\"%%ld \", tally[i]); }' |"
           "sed 's/^/extern /' | gcc -o random random.s -x c -",
           FUNCTIONS, FUNCTIONS);
}

static void check_counts(const char *measurement)
{
    json_t *report = count_unchanged(measurement, "./random");
    char *tallies = (char *)run_ok("./random | cut -d' ' -f3-");
    for (int function = 0; function < FUNCTIONS; function++) {
        AUTO_FREE char *name = text_format("f%d", function);
        long expected = strtol(tallies, &tallies, 10);
        if (!find_row(report, "not_counted", "function", name))
            assert_calls(report, name, expected);
    }
    assert_between(counted_percent(report), 90, 100);
}

Test(exact_random, counts_are_right_and_results_unchanged)
{
    if (ELF_HOST_MACHINE != EM_X86_64)
        cr_skip_test("the generator writes x86-64 code");
    for (uint64_t seed = 1; seed <= 3; seed++) {
        write_program(seed);
        check_counts("fcount");
        check_counts("cgprof");
        count_unchanged("fcover", "./random");
    }
}
