// Exceptions through functions whose first call lies in their first bytes.
#include <cstdio>
#include <stdexcept>
#include <string>

#define WHOLE extern "C" __attribute__((noipa))

static int destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

WHOLE int thrower(int value)
{
    if (value % 3 == 0)
        throw std::runtime_error(std::to_string(value));
    return value;
}

WHOLE int passes_on(int value)
{
    return thrower(value) + 1;
}

WHOLE int cleans_up(int value)
{
    Guard guard;
    return passes_on(value) * 2;
}

int main()
{
    long sum = 0;
    for (int i = 0; i < 300; i++) {
        try {
            sum += cleans_up(i);
        } catch (const std::exception &error) {
            sum += std::stol(error.what());
        }
    }
    std::printf("%ld %d\n", sum, destroyed);
}
