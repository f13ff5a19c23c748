/* What the test programs share. Each is a list of cases that check their own results, against the
 * host's or against figures worked out by hand. They would pass on a GPU too. */
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define OK(call) EXPECT((call) == cudaSuccess)
#define CASE(function)                                                                             \
    Case                                                                                           \
    {                                                                                              \
#function, function                                                                        \
    }

struct Case {
    const char *name;
    void (*run)();
};

template <typename T> T *managed(size_t count)
{
    T *array;
    OK(cudaMallocManaged(&array, count * sizeof(T)));
    OK(cudaMemset(array, 0, count * sizeof(T)));
    OK(cudaDeviceSynchronize());
    return array;
}

inline void finish()
{
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
}

/* Runs the case that the argument names, or else all. */
inline int run_cases(char **arguments, std::initializer_list<Case> cases)
{
    unsigned count = 0;
    for (const Case &each : cases)
        if (!arguments[1] || !strcmp(arguments[1], each.name)) {
            each.run();
            count++;
        }
    printf("%u passed\n", count);
    return !count;
}
