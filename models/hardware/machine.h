/* The hardware of one replay. It knows no driver: it reaches one through DriverHooks. */
#pragma once

#include "models/hardware/fabric/copy_engine.h"
#include "models/hardware/machine_config.h"
#include "models/hardware/memory/cache.h"
#include "models/hardware/mmu/page_table.h"
#include "models/hardware/mmu/tlb.h"
#include "models/hardware/sm/utlb.h"
#include "sim/engine/address_map.h"
#include "sim/engine/event_queue.h"
#include "sim/engine/pool.h"

typedef struct Machine Machine;
typedef struct CpuThread CpuThread;
typedef struct LineAudit LineAudit;

typedef enum {
    STALL_TRANSLATION,
    STALL_LOCAL_MEMORY,
    STALL_LINK,
    STALL_FAULT,
    STALL_THROTTLE,
    STALL_BARRIER,
    STALL_CAUSES,
} StallCause;

typedef struct {
    AccessTally tally;
    uint64_t ctas;
    uint64_t tlb_lookups, tlb_misses[TLB_LEVELS], walks, shootdowns;
    uint64_t l1_lookups, l1_misses, l2_lookups, l2_misses, memory_bytes;
    uint64_t remote_cache_lookups, remote_cache_misses, remote_cache_invalidations;
    uint64_t faults_raised, faults_overflowed;
    double stall_ps[STALL_CAUSES]; /* summed over warps, which can pass 2^64 */
} GpuStats;

/* What running CTAs take of an SM. */
typedef struct {
    uint64_t ctas, threads, registers, shared_bytes;
} SmUse;

/* A remote line that is in L1, but whose data is still on its way. */
typedef struct {
    uint64_t line, ready_ps;
} LineInFlight;

struct Sm {
    Resource issue;
    Tlb *tlbs[TLB_LEVELS];
    Cache l1;
    LineInFlight *lines_in_flight; /* one per set of L1, made at the first remote load */
    MicroTlb *micro_tlb;
    Gpu *gpu;
    SmUse use;
    uint64_t next_refill_ps;
    unsigned index;
};

typedef struct {
    uint64_t address; /* of the access that reached the threshold */
} CounterNotification;

/* Limits on starting CTAs, besides the room on an SM. */
typedef struct {
    Event event;
    bool event_is_scheduled;
    unsigned closed_sms; /* the last ones */
    unsigned spare_ctas; /* that an SM takes beyond those that fit */
} Admission;

enum { RECENT_LEAF_BITS = 9, TALLY_SPANS = 256, TALLY_SPAN_SHIFT = 14 };

typedef struct {
    uint64_t last_address; /* of the block */
    PageLeaf *leaf;
} RecentLeaf;

/* Accesses that start within these bytes count under the tally. */
typedef struct {
    uint64_t address, bytes;
    AccessTally *tally;
} TallySpan;

struct Gpu {
    Machine *machine;
    UmsimProcessor id;
    const Route *routes; /* to each processor */
    Cache l2;
    Resource l2_port, memory;
    GpuStats stats;
    Sm *sms;
    Resource cta_starts;
    Tlb *tlbs[TLB_LEVELS];
    unsigned tlb_counts[TLB_LEVELS];
    Tlb walk_cache, iommu;
    ResourcePool walkers, iommu_walkers;
    GPtrArray *policy_tlbs;
    uint64_t host_writes_done_ps;
    uint64_t sent_until_ps; /* when all that policies have sent from here is confirmed */
    FaultUnit faults;
    GQueue notifications; /* CounterNotification */
    CopyEngine copy_engines[COPY_DIRECTIONS];
    Admission admission;
    RecentLeaf recent_leaves[1 << RECENT_LEAF_BITS];
};

typedef struct {
    void *driver;
    /* Blocks are set up on first use, so memory mapped in advance costs nothing until touched. */
    PageLeaf *(*first_use)(void *driver, UmsimProcessor processor, uint64_t address);
    TallySpan (*tally_at)(void *driver, const PageLeaf *leaf, uint64_t address);
    /* The GPU has faults or counter notifications, from this time on. */
    void (*interrupt)(void *driver, UmsimProcessor gpu, uint64_t time_ps);
    /* The driver answers with cpu_thread_resume. */
    void (*cpu_fault)(void *driver, CpuThread *thread, uint64_t address, bool writes,
                      uint64_t time_ps);
    void (*fence)(void *driver, UmsimFence *fence);
    /* Null unless someone needs to see every access. */
    void (*observe)(void *driver, const UmsimAccess *access);
    /* Each is null unless a policy steers that hardware. */
    void (*choose_cache)(void *driver, UmsimRequest *request);
    void (*send)(void *driver, UmsimRequest *request);
    void (*translate)(void *driver, UmsimTranslation *translation);
} DriverHooks;

enum { HOST_LINE_SLOTS = 4096 };

typedef struct {
    uint64_t line;
    Resource port;
} HostLine;

/* What moving some sectors of a line asks of a GPU's memory. */
typedef struct {
    uint32_t time_ps, bytes;
} MemoryCost;

struct Machine {
    EventQueue *queue;
    MachineConfig config;
    PageGeometry geometry;
    Topology *topology;
    DriverHooks hooks;
    bool bundles_warps;
    Permission permission_for_atomics;
    /* Service times by number of sectors. */
    uint32_t l2_ps[2][SECTORS_PER_LINE + 1]; /* loads, then the rest */
    uint32_t host_memory_ps[SECTORS_PER_LINE + 1];
    uint32_t memory_read_ps[SECTORS_PER_LINE + 1], memory_write_ps[SECTORS_PER_LINE + 1];
    /* By a line's state: its missing sectors, or all that it held when it was displaced. */
    MemoryCost fill_costs[ALL_SECTORS + 1], write_back_costs[1 << LINE_STATE_BITS];
    unsigned tlb_extra_shift[TLB_LEVELS];
    AddressMap leaves[MOST_PROCESSORS];
    TallySpan recent_tallies[TALLY_SPANS];
    Gpu *gpus; /* by processor; [UMSIM_CPU] is unused */
    UmsimProcessors all_gpus;
    Resource host_memory;
    HostLine *host_lines;
    Tlb host_tlb, host_walk_cache; /* shared by all GPUs: see tlb.host_walks */
    ResourcePool host_walkers;
    GPtrArray *line_caches;
    LineAudit *line_audit; /* null unless there are such caches to check */
    Random random;
    GPtrArray *grids; /* running, oldest first */
    Pool pending_accesses, pending_pieces;
    uint64_t progress; /* grows whenever something that was waiting gets done */
};

/* Takes over the topology. */
Machine *machine_new(EventQueue *queue, const MachineConfig *config, Topology *topology,
                     uint64_t seed, bool atomics_are_system_wide);
void machine_free(Machine *machine);
void machine_reset_stats(Machine *machine);

/* An empty leaf, which the machine owns. */
PageLeaf *machine_add_leaf(Machine *machine, UmsimProcessor processor, uint64_t address);

static inline PageLeaf *machine_leaf(Machine *machine, UmsimProcessor processor, uint64_t address)
{
    PageLeaf *leaf = address_map_find(&machine->leaves[processor], address >> BLOCK_SHIFT);
    return G_LIKELY(leaf) ? leaf
                          : machine->hooks.first_use(machine->hooks.driver, processor, address);
}

PageLeaf *gpu_recall_leaf(Gpu *gpu, RecentLeaf *recent, uint64_t address);

/* As machine_leaf, but quicker for a block that the GPU has just used. */
ALWAYS_INLINE PageLeaf *gpu_leaf(Gpu *gpu, uint64_t address)
{
    uint64_t last_address = address | (UMSIM_BLOCK_BYTES - 1);
    RecentLeaf *recent =
        &gpu->recent_leaves[hash_quick(address >> BLOCK_SHIFT) >> (32 - RECENT_LEAF_BITS)];
    return G_LIKELY(recent->last_address == last_address) ? recent->leaf
                                                          : gpu_recall_leaf(gpu, recent, address);
}

AccessTally *machine_recall_tally(Machine *machine, TallySpan *recent, const PageLeaf *leaf,
                                  uint64_t address);

/* For when an allocation is freed. */
void machine_forget_tallies(Machine *machine);

ALWAYS_INLINE AccessTally *machine_tally(Machine *machine, const PageLeaf *leaf, uint64_t address)
{
    if (G_LIKELY(leaf->tally))
        return leaf->tally;
    TallySpan *recent = &machine->recent_tallies[(address >> TALLY_SPAN_SHIFT) % TALLY_SPANS];
    return G_LIKELY(address - recent->address < recent->bytes)
               ? recent->tally
               : machine_recall_tally(machine, recent, leaf, address);
}

static inline PageEntry leaf_entry(const Machine *machine, const PageLeaf *leaf, uint64_t address)
{
    return leaf->entries ? leaf->entries[page_in_block(&machine->geometry, address)]
                         : leaf->uniform;
}
