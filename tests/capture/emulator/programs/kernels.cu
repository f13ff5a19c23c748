/* The programs whose traces from an H200 are in traces/samples. Usage: kernels NAME SIZE [STEPS] */
#include <cooperative_groups.h>
#include <cstdio>
#include <cstring>
#include <vector>

#define TID (blockIdx.x * (size_t)blockDim.x + threadIdx.x)

__device__ unsigned mix(unsigned x)
{
    x ^= x >> 16;
    x *= 0x7feb352d;
    x ^= x >> 15;
    x *= 0x846ca68b;
    return x ^ x >> 16;
}

extern "C" {

__global__ void triad(float *a, const float *b, const float *c)
{
    a[TID] = b[TID] + 3 * c[TID];
}

__global__ void gather(float *out, const float *table, unsigned n, unsigned seed)
{
    out[TID] = table[mix(TID + seed) % n];
}

__global__ void transpose(float *out, const float *in, int n)
{
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    out[x * (size_t)n + y] = in[y * (size_t)n + x];
}

__global__ void matmul_tiled(float *c, const float *a, const float *b, int n)
{
    __shared__ float sa[32][32], sb[32][32];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; k += 32) {
        sa[threadIdx.y][threadIdx.x] = a[y * n + k + threadIdx.x];
        sb[threadIdx.y][threadIdx.x] = b[(k + threadIdx.y) * n + x];
        __syncthreads();
        for (int i = 0; i < 32; i++)
            sum += sa[threadIdx.y][i] * sb[i][threadIdx.x];
        __syncthreads();
    }
    c[y * n + x] = sum;
}

__global__ void matmul_naive(float *c, const float *a, const float *b, int n)
{
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

/* Three executions of one 5-point Jacobi sweep: 128 CTAs, each owning a band of rows, one column
 * per thread. */
enum { W = 1024, BANDS = 128 };

__device__ void sweep(float *out, const float *in, int rows)
{
    int x = threadIdx.x, h = rows * BANDS;
    for (int y = blockIdx.x * rows, end = y + rows; y < end; y++)
        out[y * W + x] =
            .2f * (in[y * W + x] + in[y * W + max(x - 1, 0)] + in[y * W + min(x + 1, W - 1)] +
                   in[max(y - 1, 0) * W + x] + in[min(y + 1, h - 1) * W + x]);
}

__global__ void stencil_step(float *out, const float *in, int rows)
{
    sweep(out, in, rows);
}

__global__ void stencil_persistent(float *out, float *in, int rows, int steps)
{
    for (int t = 0; t < steps; t++) {
        sweep(out, in, rows);
        cooperative_groups::this_grid().sync();
        float *s = in;
        in = out;
        out = s;
    }
}

__global__ void stencil_cached(float *out, float *in, int rows, int steps)
{
    extern __shared__ float band[];
    int x = threadIdx.x, top = blockIdx.x * rows, h = rows * BANDS;
    for (int y = 0; y < rows; y++)
        band[y * W + x] = in[(top + y) * W + x];
    __syncthreads();
    for (int t = 0; t < steps; t++) {
        float above = in[max(top - 1, 0) * W + x], last = in[min(top + rows, h - 1) * W + x];
        for (int y0 = 0; y0 < rows; y0 += 16) {
            float next[16];
#pragma unroll
            for (int i = 0; i < 16; i++) {
                int y = y0 + i;
                float here = band[y * W + x], below = y + 1 < rows ? band[(y + 1) * W + x] : last;
                next[i] = .2f * (here + band[y * W + max(x - 1, 0)] +
                                 band[y * W + min(x + 1, W - 1)] + above + below);
                above = here;
            }
            __syncthreads();
#pragma unroll
            for (int i = 0; i < 16; i++)
                band[(y0 + i) * W + x] = next[i];
        }
        if (t + 1 < steps) {
            out[top * W + x] = band[x];
            out[(top + rows - 1) * W + x] = band[(rows - 1) * W + x];
        } else
            for (int y = 0; y < rows; y++)
                out[(top + y) * W + x] = band[y * W + x];
        cooperative_groups::this_grid().sync();
        float *s = in;
        in = out;
        out = s;
    }
}
}

static float *array(size_t n, bool initialised)
{
    float *p;
    cudaMalloc(&p, n * 4);
    if (initialised) {
        std::vector<float> v(n);
        for (size_t i = 0; i < n; i++)
            v[i] = i % 251;
        cudaMemcpy(p, v.data(), n * 4, cudaMemcpyDefault);
    }
    return p;
}

static void read_back(float *p, size_t n)
{
    std::vector<float> v(n);
    cudaMemcpy(v.data(), p, n * 4, cudaMemcpyDefault);
    double s = 0;
    for (size_t i = 0; i < n; i++)
        s += v[i] * (i % 7);
    printf("checksum %.6e\n", s);
}

int main(int argc, char **argv)
{
    const char *name = argv[1];
    int n = atoi(argv[2]), steps = argc > 3 ? atoi(argv[3]) : 1;
    size_t nn = (size_t)n * n;
    if (!strcmp(name, "triad")) {
        float *a = array(n, 0), *b = array(n, 1), *c = array(n, 1);
        for (int t = 0; t < steps; t++)
            triad<<<n / 256, 256>>>(a, b, c);
        read_back(a, n);
    }
    if (!strcmp(name, "gather")) {
        float *o = array(131072, 0), *t = array(n, 1);
        for (int s = 0; s < steps; s++)
            gather<<<512, 256>>>(o, t, n, s << 20);
        read_back(o, 131072);
    }
    if (!strcmp(name, "transpose")) {
        float *o = array(nn, 0), *i = array(nn, 1);
        transpose<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(o, i, n);
        read_back(o, nn);
    }
    if (!strncmp(name, "matmul", 6)) {
        float *c = array(nn, 0), *a = array(nn, 1), *b = array(nn, 1);
        if (strstr(name, "tiled"))
            matmul_tiled<<<dim3(n / 32, n / 32), dim3(32, 32)>>>(c, a, b, n);
        else
            matmul_naive<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(c, a, b, n);
        read_back(c, nn);
    }
    if (!strncmp(name, "stencil", 7)) {
        size_t cells = (size_t)n * BANDS * W;
        float *in = array(cells, 1), *out = array(cells, 0);
        void *args[] = {&out, &in, &n, &steps};
        if (strstr(name, "loop"))
            for (int t = 0; t < steps; t++)
                stencil_step<<<BANDS, W>>>(t % 2 ? in : out, t % 2 ? out : in, n);
        if (strstr(name, "persistent"))
            cudaLaunchCooperativeKernel((void *)stencil_persistent, BANDS, W, args);
        if (strstr(name, "cached")) {
            cudaFuncSetAttribute(stencil_cached, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 n * W * 4);
            cudaLaunchCooperativeKernel((void *)stencil_cached, BANDS, W, args, n * W * 4);
        }
        read_back(steps % 2 ? out : in, cells);
    }
    cudaError_t error = cudaGetLastError();
    if (error)
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return error;
}
