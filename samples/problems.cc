// Programs with one planted problem each, for the Advisor: `problems NAME` has the problem, and
// `problems NAME fixed` does the same job after following the advice.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <mutex>
#include <sched.h>
#include <stdexcept>
#include <thread>
#include <unistd.h>
#include <vector>

#define KEEP __attribute__((noinline))

static void use(const void *data)
{
    __asm__ volatile("" : : "r"(data) : "memory");
}

KEEP static void compute(long steps)
{
    unsigned long state = 1;
    for (long step = 0; step < steps; step++)
        state = (state ^ state >> 29) * 6364136223846793005UL + 1;
    use((void *)state);
}

template <typename Work> static void in_threads(int count, Work work)
{
    std::vector<std::thread> threads;
    for (int i = 0; i < count; i++)
        threads.emplace_back(work, i);
    for (auto &thread : threads)
        thread.join();
}

KEEP static void dominant_function(bool fixed)
{
    for (long turn = 0; turn < (fixed ? 1 : 100); turn++) // the result never changes
        compute(2000000);
}

KEEP static void allocator_churn(bool fixed)
{
    char reused[2048];
    for (long turn = 0; turn < 10000000; turn++) {
        char *buffer = fixed ? reused : (char *)malloc(sizeof reused);
        use(buffer);
        if (!fixed)
            free(buffer);
    }
}

KEEP static void copying(bool fixed)
{
    std::vector<long> queue(80000);
    for (size_t head = 0; head < queue.size(); use(queue.data())) {
        if (fixed)
            head++;
        else
            queue.erase(queue.begin());
    }
}

KEEP static void string_scanning(bool fixed)
{
    std::vector<char> text(200000, 'x');
    text.back() = '\0';
    size_t length = strlen(text.data());
    for (size_t at = 0; at < (fixed ? length : strlen(text.data())); at++)
        use(&text[at]);
}

KEEP static bool parse(long field, bool throws)
{
    if (field % 2 && throws)
        throw std::invalid_argument("odd");
    return field % 2 == 0;
}

KEEP static void exceptions(bool fixed)
{
    for (long field = 0; field < 400000; field++) {
        try {
            use((void *)parse(field, !fixed));
        } catch (const std::invalid_argument &) {
        }
    }
}

KEEP static void small_system_calls(bool fixed)
{
    static char buffer[65536];
    int out = open("/dev/null", O_WRONLY);
    for (long left = 3000000; left > 0;)
        left -= write(out, buffer, fixed ? sizeof buffer : 1);
}

KEEP static void page_fault_storm(bool fixed)
{
    const size_t size = 40 << 20;
    char *buffer = nullptr;
    for (int turn = 0; turn < 25; turn++) {
        if (!fixed || !buffer) {
            free(buffer);
            buffer = (char *)malloc(size);
        }
        for (size_t at = 0; at < size; at += 4096)
            use(&(buffer[at] = 1));
    }
}

static std::mutex log_lock;

KEEP static void lock_contention(bool fixed)
{
    in_threads(4, [fixed](int) {
        for (int turn = 0; turn < 60; turn++) {
            compute(300000);
            std::unique_lock<std::mutex> held(log_lock);
            if (fixed)
                held.unlock();
            usleep(2000); // stands for a slow write
        }
    });
}

KEEP static void spinning(bool fixed)
{
    static pthread_spinlock_t spin_lock;
    pthread_spin_init(&spin_lock, 0);
    in_threads(4, [fixed](int) {
        for (int turn = 0; turn < 20; turn++) {
            fixed ? log_lock.lock() : (void)pthread_spin_lock(&spin_lock);
            usleep(2000);
            fixed ? log_lock.unlock() : (void)pthread_spin_unlock(&spin_lock);
        }
    });
}

KEEP static void thread_imbalance(bool fixed)
{
    std::atomic<int> next(0);
    in_threads(2, [fixed, &next](int self) {
        // The first half of the pieces is the heavy one.
        for (int own = self * 50, piece;
             (piece = fixed ? next++ : own++) < (fixed ? 100 : self * 50 + 50);)
            compute(piece < 50 ? 4000000 : 200000);
    });
}

KEEP static void cpu_starvation(bool fixed)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (!fixed)
        sched_setaffinity(0, sizeof one, &one);
    in_threads(4, [](int) { compute(50000000); });
}

// These two are fixed by building otherwise: with -O2, and with -static.
KEEP static void unoptimized_build(bool)
{
    compute(100000000);
}

KEEP static void dynamic_linking(bool)
{
    char command[100];
    snprintf(command, sizeof command, "for i in $(seq 300); do /proc/%d/exe nothing; done",
             getpid());
    use((void *)(long)system(command));
}

static void nothing(bool)
{
}

int main(int argc, char **argv)
{
    // clang-format off
#define PROBLEM(name) {#name, name}
    // clang-format on
    static const struct {
        const char *name;
        void (*run)(bool fixed);
    } problems[] = {
        PROBLEM(dominant_function), PROBLEM(allocator_churn), PROBLEM(copying),
        PROBLEM(string_scanning),   PROBLEM(exceptions),      PROBLEM(small_system_calls),
        PROBLEM(page_fault_storm),  PROBLEM(lock_contention), PROBLEM(spinning),
        PROBLEM(thread_imbalance),  PROBLEM(cpu_starvation),  PROBLEM(unoptimized_build),
        PROBLEM(dynamic_linking),   PROBLEM(nothing),
    };
    for (const auto &problem : problems) {
        if (argc == 1)
            puts(problem.name);
        else if (strcmp(argv[1], problem.name) == 0)
            return problem.run(argc > 2), 0;
    }
    return argc > 1;
}
