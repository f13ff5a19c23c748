/* What a process under capture tells the recorder, over a Unix socket of its own. Both ends come
 * from one build. */
#pragma once

#include "capture/ring.h"

#include <stdbool.h>

/* The recorder sets these for the program. */
#define ENV_SOCKET "UMSIM_CAPTURE_SOCKET"
#define ENV_PATCHES "UMSIM_CAPTURE_PATCHES"
#define ENV_RECORDS "UMSIM_CAPTURE_RECORDS" /* the ring's capacity, a power of two */
#define ENV_FIRST_LAUNCH "UMSIM_CAPTURE_FIRST_LAUNCH"
#define ENV_LAST_LAUNCH "UMSIM_CAPTURE_LAST_LAUNCH"
#define ENV_KERNEL_REGEX "UMSIM_CAPTURE_KERNEL_REGEX"
#define ENV_EMULATION "UMSIM_CAPTURE_EMULATION" /* an Emulation, in base 64 */

enum { LARGEST_PAYLOAD_BYTES = 1 << 20, DEVICE_CPU = -1 };

/* The machine that an emulated program sees, and how it is run. */
typedef struct {
    char system[64];
    uint32_t devices, sms, clock_khz;
    uint32_t threads_per_sm, ctas_per_sm, registers_per_sm, shared_bytes_per_sm;
    uint64_t memory_bytes, memory_bandwidth, l2_bytes;
    uint64_t most_instructions_per_cta;
    uint32_t host_threads;
    bool skips_out_of_bounds;
} Emulation;

typedef enum {
    MESSAGE_HELLO, /* text: the rank, if the process is one of several */
    MESSAGE_GOODBYE,
    MESSAGE_WARNING,  /* text */
    MESSAGE_FAILURE,  /* text; nothing more is recorded */
    MESSAGE_ALLOCATE, /* texts: the NVTX ranges, then the frames of the call, as OFFSET FILE */
    MESSAGE_FREE,     /* whatever starts within the range */
    MESSAGE_NAME,     /* text, for the allocation at the address */
    MESSAGE_COPY,
    MESSAGE_FILL,
    MESSAGE_ADVISE,
    MESSAGE_PREFETCH,
    MESSAGE_DISCARD,
    MESSAGE_STREAM, /* it was created */
    MESSAGE_SYNC_STREAM,
    MESSAGE_SYNC_DEVICE,
    MESSAGE_SYNC_EVENT,
    MESSAGE_RECORD,
    MESSAGE_AWAIT,
    MESSAGE_LAUNCH,       /* texts: the symbol, its demangled name, the NVTX ranges */
    MESSAGE_INSTRUCTIONS, /* see below */
    MESSAGE_LAUNCH_END,   /* for each recorded launch of a context, in order, once all have ended */
    MESSAGE_DURATION,     /* text: the symbol; from the timing run */
    /* Only the emulator sends the rest. */
    MESSAGE_OPS,     /* see warp_ops.h */
    MESSAGE_TOUCHES, /* the CPU's, of managed pages: each an address, doubled, plus 1 for a write */
    MESSAGE_PROGRESS, /* text: the kernel's name */
} MessageKind;

typedef enum {
    ORIGIN_DEVICE,
    ORIGIN_MANAGED,
    ORIGIN_PINNED,
    ORIGIN_POOL,
    ORIGIN_MAPPED, /* cuMemMap */
    ORIGIN_MODULE,
    ORIGIN_REGION,       /* announced through NVTX */
    ORIGIN_GRID_BARRIER, /* the runtime's, for grid.sync() */
    ORIGIN_RUNTIME,      /* the runtime's, for anything else */
} Origin;

/* Rows of bytes, as 2D and 3D copies have them. */
typedef struct {
    uint64_t address, pitch_bytes;
} Rows;

typedef struct {
    uint32_t grid[3], block[3];
} Shape;

typedef struct {
    uint64_t address, bytes;
    uint32_t advice; /* CUmem_advise */
    int32_t place;   /* a device, or DEVICE_CPU */
} Hint;

/* `payload_bytes` follow: texts that each end in a null, or instructions. */
typedef struct {
    uint32_t kind, payload_bytes;
    int32_t device; /* for work in a stream, that stream's */
    uint64_t context;
    uint64_t stream; /* 0 for the legacy default one */
    union {
        struct {
            uint64_t address, bytes;
            uint32_t origin;
        } range;
        Hint hint;
        struct {
            Rows target, source;
            uint64_t row_bytes, rows;
            bool is_asynchronous;
        } copy;
        struct {
            Shape shape;
            uint32_t pc;                      /* of its first instruction */
            uint32_t registers, shared_bytes; /* if they are known already */
            bool is_recorded;
        } launch;
        struct {
            uint64_t ctas, shared_accesses, shared_transactions, instructions;
        } totals;
        struct {
            Shape shape;
            uint64_t start_ns, end_ns; /* either may be 0, if it had not ended */
            uint32_t call;             /* CUPTI's number for the one that launched it */
            uint32_t registers, shared_bytes;
        } timed;
        struct {
            uint64_t launch, ended_ctas, ctas;
        } progress;
        uint64_t event, page_bytes;
        bool are_in_order;
        bool stream_blocks; /* it is ordered with the default stream */
    };
} Message;

/* MESSAGE_INSTRUCTIONS holds these, each followed by `address_count` addresses. Lanes whose
 * addresses adjoin come as one, with their bytes together. */
typedef struct {
    WarpInstruction instruction;
    uint64_t address_count;
} SentInstruction;
