#include "capture/emulator/runtime/devices.h"

#include <string.h>

enum { REGISTERS_PER_ALLOCATION = 256, MEMORY_BUS_BITS = 4096, WARP_THREADS = 32 };

bool device_exists(int device)
{
    return device >= 0 && (uint32_t)device < emulation()->devices;
}

/* A system does not state it, but an SM's limits tell it, by the table in CUDA's programming guide.
 */
unsigned device_architecture(void)
{
    uint64_t shared_kib = emulation()->shared_bytes_per_sm / KIB;
    if (shared_kib >= 100)
        return shared_kib > 164 ? 90 : shared_kib > 100 ? 80 : 86;
    return emulation()->threads_per_sm <= MOST_THREADS_PER_CTA ? 75 : shared_kib > 64 ? 70 : 60;
}

static uint32_t reserved_shared_bytes(void)
{
    return device_architecture() >= 80 ? KIB : 0;
}

uint32_t device_most_shared_bytes_per_cta(void)
{
    return MAX(emulation()->shared_bytes_per_sm - reserved_shared_bytes(),
               DEFAULT_SHARED_BYTES_PER_CTA);
}

int64_t device_attribute(int device, int attribute)
{
    const Emulation *gpu = emulation();
    const int64_t values[] = {
        [1] = MOST_THREADS_PER_CTA, /* MaxThreadsPerBlock, and then MaxBlockDim */
        MOST_THREADS_PER_CTA,
        MOST_THREADS_PER_CTA,
        MOST_BLOCK_DEPTH,
        [5] = INT32_MAX, /* MaxGridDim */
        MOST_GRID_HEIGHT,
        MOST_GRID_HEIGHT,
        [8] = DEFAULT_SHARED_BYTES_PER_CTA,          /* MaxSharedMemoryPerBlock */
        [9] = 64 << 10,                              /* TotalConstantMemory */
        [10] = WARP_THREADS,                         /* WarpSize */
        [11] = INT32_MAX,                            /* MaxPitch */
        [12] = MIN(gpu->registers_per_sm, 64 << 10), /* MaxRegistersPerBlock */
        [13] = gpu->clock_khz,                       /* ClockRate */
        [14] = 512,                                  /* TextureAlignment */
        [15] = 1,                                    /* GpuOverlap */
        [16] = gpu->sms,                             /* MultiProcessorCount */
        [19] = 1,                                    /* CanMapHostMemory */
        [30] = 512,                                  /* SurfaceAlignment */
        [31] = 1,                                    /* ConcurrentKernels */
        [33] = device + 1,                           /* PciBusId */
        /* MemoryClockRate in kHz, and GlobalMemoryBusWidth: twice their product is the bandwidth.
         */
        [36] = (int64_t)(gpu->memory_bandwidth / (2 * MEMORY_BUS_BITS / 8) / 1000),
        [37] = MEMORY_BUS_BITS,
        [38] = (int64_t)gpu->l2_bytes,             /* L2CacheSize */
        [39] = gpu->threads_per_sm,                /* MaxThreadsPerMultiProcessor */
        [40] = 2,                                  /* AsyncEngineCount */
        [41] = 1,                                  /* UnifiedAddressing */
        [51] = 32,                                 /* TexturePitchAlignment */
        [75] = device_architecture() / 10,         /* ComputeCapabilityMajor */
        [76] = device_architecture() % 10,         /* ComputeCapabilityMinor */
        [78] = 1,                                  /* StreamPrioritiesSupported */
        [79] = 1,                                  /* GlobalL1CacheSupported */
        [80] = 1,                                  /* LocalL1CacheSupported */
        [81] = gpu->shared_bytes_per_sm,           /* MaxSharedMemoryPerMultiprocessor */
        [82] = gpu->registers_per_sm,              /* MaxRegistersPerMultiprocessor */
        [83] = 1,                                  /* ManagedMemory */
        [87] = 2,                                  /* SingleToDoublePrecisionPerfRatio */
        [88] = 1,                                  /* PageableMemoryAccess */
        [89] = 1,                                  /* ConcurrentManagedAccess */
        [90] = 1,                                  /* ComputePreemptionSupported */
        [91] = 1,                                  /* CanUseHostPointerForRegisteredMem */
        [95] = 1,                                  /* CooperativeLaunch */
        [97] = device_most_shared_bytes_per_cta(), /* MaxSharedMemoryPerBlockOptin */
        [99] = 1,                                  /* HostRegisterSupported */
        [106] = gpu->ctas_per_sm,                  /* MaxBlocksPerMultiprocessor */
        [111] = reserved_shared_bytes(),           /* ReservedSharedMemoryPerBlock */
        [115] = 1,                                 /* MemoryPoolsSupported */
    };
    return attribute >= 0 && (size_t)attribute < G_N_ELEMENTS(values) ? values[attribute] : 0;
}

/* cudaDeviceProp after totalGlobalMem, as the attribute that each field holds. */
void device_describe(int device, int cuda_major, void *properties)
{
    enum { ATTRIBUTE = 0xff, SIZE_T = 0x100, BEFORE_13 = 0x200, ZEROS = 0x400 };
    enum { UUID_OFFSET = 256, MEMORY_OFFSET = 288, BYTES_IN_12 = 1032, BYTES_IN_13 = 1008 };
    // clang-format off
    static const int fields[] = {
        8 | SIZE_T, 12, 10, 11 | SIZE_T, 1, 2, 3, 4, 5, 6, 7, 13 | BEFORE_13, 9 | SIZE_T, 75, 76,
        14 | SIZE_T, 51 | SIZE_T, 15 | BEFORE_13, 16, 17 | BEFORE_13, 18, 19, 20 | BEFORE_13,
        69 | BEFORE_13, 39 | ZEROS, /* the limits of textures and surfaces */
        30 | SIZE_T, 31, 32, 33, 34, 50, 35, 40, 41, 36 | BEFORE_13, 37, 38, 108, 39, 78, 79, 80,
        81 | SIZE_T, 82, 83, 84, 85, 86, 87 | BEFORE_13, 88, 89, 90, 91, 95, 96 | BEFORE_13,
        97 | SIZE_T, 100, 101, 106, 109, 111 | SIZE_T, 99, 112, 113, 114, 115};
    // clang-format on
    char *bytes = memset(properties, 0, cuda_major < 13 ? BYTES_IN_12 : BYTES_IN_13);
    g_snprintf(bytes, UUID_OFFSET, "Emulated GPU of %s", emulation()->system);
    bytes[UUID_OFFSET] = (char)(device + 1);
    memcpy(bytes + MEMORY_OFFSET, &emulation()->memory_bytes, sizeof(size_t));
    size_t offset = MEMORY_OFFSET + sizeof(size_t);
    for (const int *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        size_t size = *field & SIZE_T ? sizeof(size_t) : sizeof(int);
        int64_t value = device_attribute(device, *field & ATTRIBUTE);
        if (*field & ZEROS) {
            offset += (size_t)(*field & ATTRIBUTE) * size;
        } else if (!(*field & BEFORE_13) || cuda_major < 13) {
            offset = divide_up(offset, size) * size + size;
            memcpy(bytes + offset - size, &value, size);
        }
    }
}

uint64_t *device_limit(int device, int limit)
{
    static const uint64_t defaults[DEVICE_LIMITS] = {KIB, MIB, 8 * MIB, 2, 2048, 64, 0};
    static uint64_t limits[MOST_DEVICES][DEVICE_LIMITS];
    if (!limits[device][0])
        memcpy(limits[device], defaults, sizeof defaults);
    return &limits[device][limit];
}

uint32_t device_ctas_per_sm(uint32_t threads, uint32_t registers, uint64_t shared_bytes)
{
    const Emulation *gpu = emulation();
    uint64_t warps = divide_up(threads, WARP_THREADS);
    uint64_t warp_registers =
        divide_up((uint64_t)MAX(registers, 1) * WARP_THREADS, REGISTERS_PER_ALLOCATION) *
        REGISTERS_PER_ALLOCATION;
    uint64_t most_warps =
        MIN(gpu->threads_per_sm / WARP_THREADS, gpu->registers_per_sm / warp_registers);
    uint64_t ctas = MIN(gpu->ctas_per_sm, most_warps / warps);
    shared_bytes += reserved_shared_bytes();
    return (uint32_t)(shared_bytes ? MIN(ctas, gpu->shared_bytes_per_sm / shared_bytes) : ctas);
}
