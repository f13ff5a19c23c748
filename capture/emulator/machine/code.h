/* A kernel as the machine runs it. Each PTX instruction has become a few steps, most of which are
 * plain arithmetic on whole rows. The others are actions. */
#pragma once

#include "capture/emulator/machine/lanes/operations.h"
#include "capture/emulator/ptx/module.h"

/* The byte offset of a row: in the frame, or if negative, from the end of the constants. */
typedef int32_t Row;

enum { ROW_BYTES = WARP_LANES * 4, WIDE_ROW_BYTES = WARP_LANES * 8 };
enum { MOST_RESULTS = 8, MOST_OPERANDS = 25 };

/* Generic addresses of what is not global memory. No process has memory there. */
#define WINDOW_BYTES (UINT64_C(1) << 32)
#define SHARED_WINDOW (UINT64_C(0xf001) << 32)
#define LOCAL_WINDOW (UINT64_C(0xf002) << 32)
#define PARAMETER_WINDOW (UINT64_C(0xf003) << 32)
#define FUNCTION_WINDOW (UINT64_C(0xf004) << 32)
#define GRID_WORKSPACE (UINT64_C(0xf005) << 32)

enum { INSTRUCTION_BYTES = 16 };

typedef enum {
    ACTION_NOTHING,
    ACTION_COMPUTE, /* a plain step; the machine never sees these two as actions */
    ACTION_ROUNDED, /* `operation`, with the Rounding of `variant` */
    ACTION_SPECIAL,
    ACTION_LOAD,   /* operands: the address */
    ACTION_STORE,  /* the address, and the values */
    ACTION_ATOMIC, /* the address, the values, and for compare-and-swap the new values */
    ACTION_COPY,   /* the global address, the shared one, the bytes, and the bytes to read */
    ACTION_FENCE,
    ACTION_SLEEP,
    /* From here on, other lanes may run before the next step. */
    ACTION_COLLECTIVE, /* the member mask, then the rest */
    ACTION_BARRIER,    /* the barrier, the threads or 0, and a predicate */
    ACTION_CALL,       /* the function's address */
    /* From here on, they end a block. */
    ACTION_JUMP,
    ACTION_BRANCH, /* the predicate */
    ACTION_REPEAT, /* the back edge of a loop that may be waiting for other threads */
    ACTION_RETURN,
    ACTION_EXIT,
    ACTION_FAIL,
} ActionKind;

typedef enum {
    SPECIAL_THREAD, /* three, for x, y and z */
    SPECIAL_CTA = 3,
    SPECIAL_LANE = 6,
    SPECIAL_WARP,
    SPECIAL_SM,
    SPECIAL_ACTIVE_LANES,
    SPECIAL_FRAME, /* where the function's local memory starts */
    SPECIAL_CLOCK,
    SPECIAL_TIME_NS,
} Special;

typedef enum {
    ATOMIC_ADD,
    ATOMIC_INCREMENT,
    ATOMIC_DECREMENT,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_MINIMUM,
    ATOMIC_MAXIMUM,
    ATOMIC_EXCHANGE,
    ATOMIC_COMPARE_AND_SWAP,
    /* On an mbarrier. */
    ATOMIC_START_PHASES,
    ATOMIC_ARRIVE,
    ATOMIC_ARRIVE_AND_DROP,
    ATOMIC_EXPECT_BYTES,
} AtomicOperation;

enum { MBARRIER_PHASE_BIT = 63, MBARRIER_COUNT_BITS = 20 };

typedef enum {
    COLLECTIVE_MEET,
    COLLECTIVE_SHUFFLE_UP, /* a value, a lane, and the clamp; gives a value and a predicate */
    COLLECTIVE_SHUFFLE_DOWN,
    COLLECTIVE_SHUFFLE_BUTTERFLY,
    COLLECTIVE_SHUFFLE_INDEX,
    COLLECTIVE_BALLOT,
    COLLECTIVE_MATCH,
    COLLECTIVE_REDUCE, /* by the AtomicOperation of `reduction` */
    COLLECTIVE_MATRIX,
} Collective;

typedef enum { BARRIER_SYNC, BARRIER_ARRIVE } BarrierUse;
typedef enum { COPY_TO_SHARED, COPY_TO_GLOBAL } CopyDirection;

typedef enum {
    LOOP_MAY_WAIT,
    LOOP_POLLS,         /* only another thread's write can end it */
    LOOP_TAKES_TICKETS, /* it draws its work from a counter */
} LoopKind;

/* What instructions ask of an SM. All but the first are cycles of one of its four schedulers. */
typedef enum {
    COST_INSTRUCTIONS,
    COST_LATENCY, /* of the warp, if it ran alone */
    COST_ISSUE,
    COST_INTEGER_UNIT,
    COST_DOUBLE_UNIT,
    COST_SPECIAL_UNIT,
    COST_SHARED_MEMORY,
    COST_TENSOR_UNIT,
    COSTS
} Cost;

typedef struct Action Action;
typedef struct Step Step;
typedef struct Warp Warp;
typedef struct Function Function;

/* Of the frame's local memory, where parameters are passed too. */
typedef struct {
    uint32_t offset, bytes;
} LocalSlot;

typedef enum {
    SERVICE_NONE,
    SERVICE_PRINT,
    SERVICE_ALLOCATE,
    SERVICE_FREE,
    SERVICE_ASSERT
} Service;

typedef struct {
    Service service; /* a function of the driver's, in place of one with PTX */
    unsigned argument_count;
    LocalSlot result, arguments[];
} CallSite;

typedef enum { FRAGMENT_A, FRAGMENT_B, FRAGMENT_C, FRAGMENT_D, FRAGMENTS } FragmentRole;
typedef enum { LAYOUT_OF_MMA, LAYOUT_BY_ROWS, LAYOUT_BY_COLUMNS } FragmentLayout;

/* A matrix that is spread over the lanes' registers. */
typedef struct {
    TypeClass class;
    FragmentLayout layout;
    unsigned rows, columns, element_bits, registers;
} Fragment;

/* False after a failure. */
typedef bool MemoryAction(Warp *warp, const Action *action);

struct Action {
    int32_t costs[COSTS]; /* since the action before, this one included */
    /* Loads have a bit each. An action waits if one that it depends on is under way. */
    uint64_t load_bit, awaited_loads;
    union {
        int64_t offset; /* of the address */
        struct {
            const Step *taken, *untaken;
        };
        const CallSite *call;
        const char *message;
        LaneOperation operation;
        AtomicOperation reduction;
        const Fragment *fragments; /* by role */
    };
    uint8_t kind, variant, space, type_class;
    /* These four go together into the key of a shape. */
    uint8_t element_bytes, elements;
    bool has_wide_address, is_in_frame; /* the address counts from SPECIAL_FRAME */
    uint8_t result_count, operand_count;
    bool is_strong;           /* it may see another thread's write at any time */
    bool has_neighbour;       /* an earlier load of shared memory, within the same 16 bytes */
    bool keeps_other_lanes;   /* of its results */
    bool enters_watched_loop; /* one that ends in ACTION_REPEAT */
    bool enters_storing_loop; /* one that stores to global memory */
    uint32_t site;            /* among the kernel's accesses */
    uint32_t pc;
    Row results[MOST_RESULTS], operands[MOST_OPERANDS];
    uint32_t labels[2]; /* taken and untaken, until the steps are made */
    uint32_t line, source_line;
    const char *source;
};

struct Step {
    LaneFunction *compute; /* or null */
    union {
        struct {
            Row result, a, b, c;
            uint32_t kept_bytes; /* of a lane, if the result must keep those that are not running */
        };
        struct {
            const Action *action;
            MemoryAction *access; /* or null */
        };
    };
};

struct Function {
    const char *name;
    uint32_t number; /* among the kernel's */
    Step *steps;
    Action *actions;
    uint32_t frame_bytes, zeroed_frame_bytes; /* the first rows are read before they are written */
    uint32_t local_bytes;
    LocalSlot variables; /* its .local ones */
    LocalSlot result, *parameters;
    unsigned parameter_count;
};

typedef enum {
    CONSTANT_NUMBER,
    CONSTANT_VARIABLE,  /* its address, plus the value */
    CONSTANT_PARAMETER, /* the value is the offset */
    CONSTANT_BLOCK,     /* the value is the axis */
    CONSTANT_GRID,
    CONSTANT_DYNAMIC_SHARED_BYTES,
    CONSTANT_SMS,
    CONSTANT_LAUNCH,
    CONSTANT_WORKSPACE_HIGH,
    CONSTANT_COMPUTED, /* the value is a LaneOperation, on earlier constants */
} ConstantKind;

/* A row that is the same in every lane, for a whole launch. */
typedef struct {
    ConstantKind kind;
    uint32_t bytes; /* of its value */
    uint64_t value;
    const PtxVariable *variable;
    Row row, operands[3];
} ConstantRow;

typedef struct {
    const PtxFunction *entry;
    GPtrArray *functions;      /* the entry's is first */
    const Function **callable; /* by the module's index; null for those that it cannot reach */
    uint32_t callable_count;
    GArray *constants;
    uint32_t constant_bytes;
    LocalSlot *parameters;
    uint32_t parameter_bytes, shared_bytes, sites;
    uint32_t registers; /* an estimate of what a thread needs */
    bool uses_heap;
    GPtrArray *owned;
    GPtrArray *bodies;
} KernelCode;

static inline uint64_t function_address(const PtxFunction *function)
{
    return FUNCTION_WINDOW + (uint64_t)function->index * INSTRUCTION_BYTES;
}
