/* What the foreign formats share: from executed instructions, in any order, to a trace. */
#pragma once

#include "traces/import/allocation_finder.h"
#include "traces/import/regrouper.h"
#include "traces/import/warp_events.h"

typedef enum {
    SKIP_EMPTY_MASK,
    SKIP_NULL_ADDRESS,
    SKIP_LOCAL,
    SKIP_CONSTANT,
    SKIP_TEXTURE,
    SKIP_PREFETCH,
    SKIP_SHARED_HALF,
    SKIP_SPIN_MARKER,
    SKIP_UNKNOWN_OPCODE,
    SKIP_LIST_COMMAND,
    SKIP_LAUNCH_WITHOUT_RECORDS,
    SKIP_UNRELATED_LINE,
    SKIP_REASONS
} SkipReason;

typedef struct {
    TraceBuilder *builder;
    uint64_t launches; /* put so far */
    /* Where each launch has its own file, these are the ones that are read. Others are left empty.
     */
    uint64_t first_wanted, last_wanted;
    uint64_t most_launches; /* the import ends with this many */
    bool refuses_doubtful_ends;
    Regrouper *regrouper;
    InstructionTable instructions;
    AllocationFinder *allocations;
    /* Both hold handles in order of appearance, with their numbers. */
    GHashTable *streams, *contexts;
    bool has_kernels, last_was_in_stream, has_copies;
    uint64_t skipped[SKIP_REASONS];
    uint64_t guessed_generic_accesses;
} Importer;

typedef struct {
    TraceItem item; /* with the stream's handle */
    uint64_t context;
    uint64_t shared_base, local_base; /* of the generic address windows; 0 if unknown */
    /* The format lists only memory instructions, and numbers warps by their slots in the SM. */
    bool is_memory_log;
} ImportedKernel;

/* One warp's execution of one instruction. */
typedef struct {
    WarpKey warp;
    const Instruction *instruction;
    uint64_t pc;
    bool is_active;
    uint32_t bytes_per_address;
    uint32_t address_count;
    uint64_t addresses[MOST_RUNS_PER_EVENT];
} Execution;

Importer *importer_new(const char *name, const char *format, GError **error);
void importer_free(Importer *importer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Importer, importer_free)

/* No error of the functions below is located. */

/* Holds the execution until its kernel is put, and adds to the kernel's totals. Reorders the
 * addresses. */
bool importer_add(Importer *importer, ImportedKernel *kernel, Execution *execution, GError **error);

bool importer_put_copy(Importer *importer, AddressRange range, GError **error);

/* Adds the launch, with a body of the regrouper's segments for as long as they are of `key`. */
bool importer_put_kernel(Importer *importer, const ImportedKernel *kernel, uint64_t key,
                         GError **error);

/* Drops the held executions, and their instructions. */
void importer_forget(Importer *importer);

Trace *importer_finish(Importer *importer, GError **error);

/* The handle's number in the table: 0 for the first seen, and so on. */
guint number_of_handle(GHashTable *numbers, uint64_t handle);
