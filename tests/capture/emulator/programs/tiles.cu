/* Asynchronous copies and tensor cores. */
#include "cases.h"

#include <cuda/barrier>
#include <cuda_pipeline.h>
#include <mma.h>

using namespace nvcuda;

__global__ void reverse_by_pipeline(const int *in, int *out)
{
    __shared__ alignas(16) int tile[256];
    int first = 4 * threadIdx.x;
    /* The last thread reads one word, and clears three. */
    if (threadIdx.x == 63)
        __pipeline_memcpy_async(tile + first, in + first, 16, 12);
    else
        __pipeline_memcpy_async(tile + first, in + first, 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    for (int i = threadIdx.x; i < 256; i += 64)
        out[i] = tile[255 - i];
}

#pragma nv_diag_suppress static_var_with_dynamic_init
__global__ void reverse_by_barrier(const int *in, int *out)
{
    __shared__ alignas(16) int tile[256];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (!threadIdx.x)
        init(&barrier, blockDim.x);
    __syncthreads();
    for (int turn = 0; turn < 3; turn++) {
        if (threadIdx.x == 40)
            cuda::memcpy_async(tile, in + 256 * turn, cuda::aligned_size_t<16>(sizeof tile),
                               barrier);
        barrier.arrive_and_wait();
        for (int i = threadIdx.x; i < 256; i += 64)
            out[i] += tile[255 - i];
        barrier.arrive_and_wait();
    }
}

static void asynchronous_copies()
{
    int *in = managed<int>(768), *once = managed<int>(256), *thrice = managed<int>(256);
    for (int i = 0; i < 768; i++)
        in[i] = i;
    reverse_by_pipeline<<<1, 64>>>(in, once);
    reverse_by_barrier<<<1, 64>>>(in, thrice);
    finish();
    for (int i = 0; i < 256; i++)
        EXPECT(once[i] == (i < 3 ? 0 : 255 - i) && thrice[i] == 3 * (255 - i) + 768);
}

enum { STRIDE = 32 };

template <typename Element, typename In, typename Out, int M, int N, int K>
__global__ void multiply_tile(const In *a, const In *b, Out *c)
{
    wmma::fragment<wmma::matrix_a, M, N, K, Element, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, M, N, K, Element, wmma::col_major> right;
    wmma::fragment<wmma::accumulator, M, N, K, Out> sum;
    wmma::load_matrix_sync(left, a, STRIDE);
    wmma::load_matrix_sync(right, b, STRIDE);
    wmma::load_matrix_sync(sum, c, STRIDE, wmma::mem_row_major);
    wmma::mma_sync(sum, left, right, sum);
    wmma::store_matrix_sync(c + STRIDE * STRIDE, sum, STRIDE, wmma::mem_col_major);
}

/* The fragments are laid out as the PTX ISA manual draws them for mma.m16n8k16. */
__global__ void multiply_by_mma(const half *a, const half *b, float *c)
{
    __shared__ alignas(16) half left[16 * STRIDE], right[8 * STRIDE];
    unsigned lane = threadIdx.x, x[4], y[2];
    for (int i = lane; i < 16 * STRIDE; i += 32) {
        left[i] = a[i];
        right[i % (8 * STRIDE)] = b[i % (8 * STRIDE)];
    }
    __syncwarp();
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "l"(__cvta_generic_to_shared(left + lane % 16 * STRIDE + lane / 16 * 8))
                 : "memory");
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(y[0]), "=r"(y[1])
                 : "l"(__cvta_generic_to_shared(right + lane % 8 * STRIDE + lane / 8 % 2 * 8))
                 : "memory");
    float sum[4];
    for (int i = 0; i < 4; i++)
        sum[i] = c[(lane / 4 + i / 2 * 8) * STRIDE + lane % 4 * 2 + i % 2];
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
    for (int i = 0; i < 4; i++)
        c[(STRIDE + lane % 4 * 2 + i % 2) * STRIDE + lane / 4 + i / 2 * 8] = sum[i];
}

template <typename In, typename Out>
void expect_product(void (*kernel)(const In *, const In *, Out *), int rows, int columns, int depth)
{
    In *a = managed<In>(STRIDE * STRIDE), *b = managed<In>(STRIDE * STRIDE);
    Out *c = managed<Out>(2 * STRIDE * STRIDE);
    for (int i = 0; i < STRIDE * STRIDE; i++) {
        a[i] = (In)(float)(i % 7 - 3);
        b[i] = (In)(float)(i % 11 - 4);
        c[i] = (Out)(float)(i % 13);
    }
    kernel<<<1, 32>>>(a, b, c);
    finish();
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            float sum = (float)c[row * STRIDE + column];
            for (int k = 0; k < depth; k++)
                sum += (float)a[row * STRIDE + k] * (float)b[column * STRIDE + k];
            EXPECT((float)c[(STRIDE + column) * STRIDE + row] == sum);
        }
}

static void tensor_cores()
{
    expect_product(multiply_tile<half, half, float, 16, 16, 16>, 16, 16, 16);
    expect_product(multiply_tile<half, half, half, 32, 8, 16>, 32, 8, 16);
    expect_product(multiply_tile<__nv_bfloat16, __nv_bfloat16, float, 8, 32, 16>, 8, 32, 16);
    expect_product(multiply_tile<wmma::precision::tf32, float, float, 16, 16, 8>, 16, 16, 8);
    expect_product(multiply_tile<signed char, signed char, int, 16, 16, 16>, 16, 16, 16);
    expect_product(multiply_tile<double, double, double, 8, 8, 4>, 8, 8, 4);
    expect_product(multiply_by_mma, 16, 8, 16);
}

int main(int, char **arguments)
{
    return run_cases(arguments, {CASE(asynchronous_copies), CASE(tensor_cores)});
}
