#include "studies/advise/llm/methods.h"

const MethodFacts methods[METHODS] = {
    [METHOD_DEVICE] = {"device", "Everything is in GPU memory", "memory=device",
                       .report_kind = "llm-device",
                       .lines = "cudaMalloc(&weights[layer], layer_bytes);\n"},
    [METHOD_MANAGED] = {"managed", "The driver pages everything on demand", "memory=managed",
                        .is_paged = true, .report_kind = "llm-managed",
                        .lines = "cudaMallocManaged(&weights[layer], layer_bytes);\n"
                                 "// llama.cpp: GGML_CUDA_ENABLE_UNIFIED_MEMORY=1\n"},
    [METHOD_HINTED] =
        {"hinted", "Managed memory stays where it is advised to, and is read there",
         "memory=pinned,advised=on", .report_kind = "llm-pinned",
         .lines = "cudaMallocManaged(&weights[layer], layer_bytes);\n"
                  "cudaMemAdvise(weights[layer], layer_bytes, cudaMemAdviseSetPreferredLocation,\n"
                  "              stays_on_gpu(layer) ? ON_GPU(gpu) : ON_CPU);\n"
                  "if (stays_on_gpu(layer)) // once the CPU has loaded it\n"
                  "    cudaMemPrefetchAsync(weights[layer], layer_bytes, ON_GPU(gpu), 0);\n"
                  "else\n"
                  "    cudaMemAdvise(weights[layer], layer_bytes, cudaMemAdviseSetAccessedBy, "
                  "ON_GPU(gpu));\n"
                  "// Treat the tables, the activations and the KV cache as layers that stay.\n"},
    [METHOD_PINNED] = {"pinned", "Kernels read the other layers in pinned host memory",
                       "memory=pinned", .report_kind = "llm-pinned",
                       .lines =
                           "if (stays_on_gpu(layer))\n"
                           "    cudaMalloc(&weights[layer], layer_bytes);\n"
                           "else\n"
                           "    cudaMallocHost(&weights[layer], layer_bytes);\n"
                           "// vLLM V1: --cpu-offload-gb, with the size of the other layers\n"},
    [METHOD_MALLOC] = {"malloc", "Kernels use system memory, which needs a coherent link or HMM",
                       "memory=system", .is_paged = true,
                       .lines = "weights[layer] = malloc(layer_bytes);\n"},
    [METHOD_OFFLOAD] =
        {"offload", "A second stream copies the other layers into two buffers in turn",
         "memory=pinned,buffers=2", .buffers = 2, .report_kind = "llm-offload",
         .lines =
             "// Allocate as for pinned. For the n-th layer that does not stay, with b = n % 2:\n"
             "cudaStreamWaitEvent(copies, emptied[b]);\n"
             "cudaMemcpyAsync(buffer[b], weights[layer], layer_bytes, cudaMemcpyDefault, "
             "copies);\n"
             "cudaEventRecord(filled[b], copies);\n"
             "cudaStreamWaitEvent(compute, filled[b]);\n"
             "run_layer(buffer[b], compute);\n"
             "cudaEventRecord(emptied[b], compute);\n"
             "// Queue each copy two such layers ahead, and on into the next token.\n"},
};
