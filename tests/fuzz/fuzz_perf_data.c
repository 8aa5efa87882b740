/* perf.data has no checksums, and its plain form reaches every parser. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = fuzz_file(data, size);
    fuzz_tool("-q -o /dev/null --import", fd);
    return 0;
}
