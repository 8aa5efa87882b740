// A function's first instruction faults. One handler throws, the other lets it try again.
#include <csignal>
#include <cstdio>
#include <link.h>
#include <sys/mman.h>

static int *page;

extern "C" __attribute__((noipa)) int load(const int *address)
{
    return *address;
}

static void throws(int)
{
    throw 7;
}

static void repairs(int)
{
    mprotect(page, sizeof *page, PROT_READ);
}

static int print_module(dl_phdr_info *module, size_t, void *)
{
    std::puts(module->dlpi_name);
    return 0;
}

int main()
{
    struct sigaction action = {}, old;
    action.sa_handler = throws;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    page = static_cast<int *>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (int i = 0; i < 3; i++) {
        try {
            load(page);
        } catch (int thrown) {
            std::printf("%d\n", thrown);
        }
    }
    action.sa_handler = repairs;
    sigaction(SIGSEGV, &action, &old);
    std::printf("%d %d %d\n", old.sa_handler == throws, old.sa_flags & SA_SIGINFO, load(page));
    // The unwinder is shown the agent; the program must not be.
    dl_iterate_phdr(print_module, &old);
}
