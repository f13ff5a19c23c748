/* Arithmetic, beside the host's: its rounding modes, its maths library, and the versions for the
 * host in NVIDIA's headers of small floating-point types. */
#include "cases.h"

#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

enum { COUNT = 1 << 14, RESULTS = 48 };
typedef uint64_t Results[RESULTS];

template <typename To, typename From> __host__ __device__ To bits_as(From from)
{
    To to{};
    memcpy((void *)&to, &from, sizeof from < sizeof to ? sizeof from : sizeof to);
    return to;
}

/* Every exponent comes up, and many values are ties of the narrower types. */
__host__ __device__ uint64_t pattern(uint64_t i)
{
    uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
    bits ^= bits >> 32;
    return bits & ~0ULL << i % 23;
}

__host__ __device__ float some_float(uint64_t i)
{
    uint32_t bits = (uint32_t)pattern(i);
    return bits_as<float>(i % 2 ? bits : (bits & 0x8fffffff) + (100 << 23) + (i & 8) * (2 << 23));
}

/* The bits of a NaN are not specified. */
template <typename T> __host__ __device__ uint64_t canonical(T value)
{
    return (double)value != (double)value ? ~0ULL : bits_as<uint64_t>(value);
}

template <typename Each> __global__ void for_each(Results *out, Each each)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    each(i, out[i]);
}

template <typename Each> Results *on_device(Each each)
{
    Results *out = managed<Results>(COUNT);
    for_each<<<COUNT / 128, 128>>>(out, each);
    finish();
    return out;
}

template <typename Each> void expect_same_on_both(Each each)
{
    Results *device = on_device(each);
    for (int i = 0; i < COUNT; i++) {
        Results host = {};
        each(i, host);
        for (int k = 0; k < RESULTS; k++) {
            if (host[k] != device[i][k])
                fprintf(stderr, "result %d of input %d is %lx, not %lx\n", k, i, device[i][k],
                        host[k]);
            EXPECT(host[k] == device[i][k]);
        }
    }
}

struct SmallFloats {
    __host__ __device__ void operator()(int i, uint64_t *out) const
    {
        float x = some_float(i);
        double precise = x * (1 + (i % 3 - 1) * 0x1p-40);
        __half a = bits_as<__half>(pattern(i * 23)), b = __float2half(x);
        __nv_bfloat16 c = bits_as<__nv_bfloat16>(pattern(i * 23)), d = __float2bfloat16(x);
        __half2 pair = __hmul2(__halves2half2(a, b), __halves2half2(b, b));
        for (__half each :
             {b, __float2half_rz(x), __float2half_rd(x), __float2half_ru(x), __double2half(precise),
              __hadd(a, b), __hsub(a, b), __hmul(a, b), __hmax(a, b), __hmin_nan(a, b), __habs(a),
              pair.x, pair.y, __int2half_rn((int)pattern(i * 23) >> i % 32), __hadd_sat(a, b)})
            *out++ = canonical(__half2float(each));
        for (__nv_bfloat16 each :
             {d, __float2bfloat16_rz(x), __float2bfloat16_rd(x), __float2bfloat16_ru(x),
              __double2bfloat16(precise), __hadd(c, d), __hmul(c, d), __hmin(c, d)})
            *out++ = canonical(__bfloat162float(each));
        *out++ = __hlt(a, b) + 2 * __hgeu(a, b) + 4 * __hne(c, d);
        *out++ = __half2int_rz(a);
        *out++ = __half2ushort_rz(a);
        *out++ = canonical((float)__nv_fp8_e4m3(x));
        *out++ = canonical((float)__nv_fp8_e5m2(x));
        *out++ = canonical((float)__nv_fp8_e4m3(a));
    }
};

static void small_floats()
{
    expect_same_on_both(SmallFloats());
}

#ifdef __CUDA_ARCH__
#define ROUNDED(intrinsic, expression, ...)                                                        \
    for (auto each : {intrinsic##_rn(__VA_ARGS__), intrinsic##_rz(__VA_ARGS__),                    \
                      intrinsic##_rd(__VA_ARGS__), intrinsic##_ru(__VA_ARGS__)})                   \
    *out++ = canonical(each)
#else
#define ROUNDED(intrinsic, expression, ...)                                                        \
    for (int mode : {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD}) {                       \
        fesetround(mode);                                                                          \
        volatile auto each = expression;                                                           \
        fesetround(FE_TONEAREST);                                                                  \
        *out++ = canonical(each);                                                                  \
    }
#endif

struct Roundings {
    __host__ __device__ void operator()(int i, uint64_t *out) const
    {
        volatile float x = some_float(i), y = some_float(i + 2), z = some_float(i + 4);
        volatile double u = bits_as<double>(pattern(i)), v = x * (1 + 0x1p-31);
        volatile long long n = (long long)pattern(i) >> i % 64;
        ROUNDED(__fadd, x + y, x, y);
        ROUNDED(__fmul, x * y, x, y);
        ROUNDED(__fdiv, x / y, x, y);
        ROUNDED(__fmaf, fmaf(x, y, z), x, y, z);
        ROUNDED(__fsqrt, sqrtf(x), x);
        ROUNDED(__frcp, 1 / x, x);
        ROUNDED(__dadd, v + y, v, y);
        ROUNDED(__ddiv, u / v, u, v);
        ROUNDED(__fma, fma(v, v, (double)z), v, v, z);
        ROUNDED(__double2float, (float)v, v);
        ROUNDED(__ll2float, (float)n, n);
        ROUNDED(__ull2double, (double)(unsigned long long)n, n);
    }
};

static void rounding_modes()
{
    expect_same_on_both(Roundings());
}

struct Integers {
    __host__ __device__ void operator()(int i, uint64_t *out) const
    {
        uint64_t a = pattern(i), b = pattern(i + 1) >> i % 61 | 2;
        unsigned __int128 wide = (unsigned __int128)a * b + ((unsigned __int128)b << i % 100);
        for (uint64_t each :
             {a / b, a % b, (uint64_t)((int64_t)a / ((int64_t)b & ~1)), a / 7, a % 1000003,
              (uint64_t)((int)a % ((int)b & ~1)), (uint64_t)((short)a * (signed char)b >> 3),
              (uint64_t)((int64_t)a >> i % 64), a << i % 63 | a >> (63 - i % 63), (uint64_t)wide,
              (uint64_t)(wide >> 64), (uint64_t)(wide / b), (uint64_t)((__int128)wide < 0)})
            *out++ = each;
    }
};

static void integers()
{
    expect_same_on_both(Integers());
}

struct Functions {
    template <typename T> __host__ __device__ static uint64_t *of(T x, uint64_t *out)
    {
        T size = fabs(x);
        for (T each : {sin(x * 1000), cos(x), tan(x), exp(x), log(size), pow(size, x), atan(x),
                       erf(x), tanh(x), cbrt(x), fmod(x, (T)0.3), round(x), hypot(x, (T)2),
                       log1p(size), sinh(x), asin(x / 32)})
            *out++ = bits_as<uint64_t>((double)each);
        return out;
    }

    __host__ __device__ void operator()(int i, uint64_t *out) const
    {
        float x = (i - COUNT / 2 + 0.5f) / 512;
        of((double)x, of(x, out));
    }
};

/* The CUDA Programming Guide bounds the error of each of these by 4 units in the last place. */
static void maths_library()
{
    Results *device = on_device(Functions());
    for (int i = 0; i < COUNT; i++) {
        Results host = {};
        Functions()(i, host);
        for (int k = 0; k < 32; k++) {
            double expected = bits_as<double>(host[k]), unit = k < 16 ? 0x1p-23 : 0x1p-52;
            EXPECT(fabs(bits_as<double>(device[i][k]) - expected) <= 5 * unit * fabs(expected));
        }
    }
}

int main(int, char **arguments)
{
    return run_cases(
        arguments, {CASE(small_floats), CASE(rounding_modes), CASE(integers), CASE(maths_library)});
}
