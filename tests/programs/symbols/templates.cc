// Deep inlining, lambdas and templates from system headers.
#include <algorithm>
#include <vector>

namespace shapes
{
template <typename T> __attribute__((noinline)) T median(std::vector<T> values)
{
    auto before = [](T a, T b) __attribute__((noinline)) { return a % 97 < b % 97; };
    std::sort(values.begin(), values.end(), before);
    return values[values.size() / 2];
}
} // namespace shapes

int main(int argc, char **)
{
    std::vector<long> values;
    for (long i = 0; i < argc * 1000; i++)
        values.push_back(i * i);
    return shapes::median(values) == 7;
}
