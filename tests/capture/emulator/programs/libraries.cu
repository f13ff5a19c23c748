/* Thrust's and CUB's algorithms, beside the C++ library's. They span several CTAs, so the scans and
 * the radix sort look back at earlier ones. */
#include "cases.h"

#include <algorithm>
#include <cub/device/device_reduce.cuh>
#include <numeric>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <vector>

enum { COUNT = 100003 };

static std::vector<int> numbers(int **copy)
{
    std::vector<int> values(COUNT);
    std::generate(values.begin(), values.end(), [] { return rand() % 20001 - 10000; });
    std::copy(values.begin(), values.end(), *copy = managed<int>(COUNT));
    return values;
}

static void sort()
{
    int *values;
    std::vector<int> expected = numbers(&values);
    thrust::sort(thrust::device, values, values + COUNT);
    std::sort(expected.begin(), expected.end());
    EXPECT(std::equal(expected.begin(), expected.end(), values));
}

static void scan()
{
    int *values;
    std::vector<int> expected = numbers(&values);
    thrust::inclusive_scan(thrust::device, values, values + COUNT, values);
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    EXPECT(std::equal(expected.begin(), expected.end(), values));
}

static void reduce()
{
    int *values, *sum = managed<int>(1);
    std::vector<int> expected = numbers(&values);
    size_t bytes = 0;
    OK(cub::DeviceReduce::Sum(nullptr, bytes, values, sum, (int)COUNT));
    OK(cub::DeviceReduce::Sum(managed<char>(bytes), bytes, values, sum, (int)COUNT));
    finish();
    EXPECT(*sum == std::accumulate(expected.begin(), expected.end(), 0));
}

int main(int, char **arguments)
{
    return run_cases(arguments, {CASE(sort), CASE(scan), CASE(reduce)});
}
