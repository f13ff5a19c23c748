#include "models/hardware/memory/atomic_turns.h"

enum { WORD_BYTES = 4, SECTOR_WORDS = SECTOR_BYTES / WORD_BYTES };

typedef struct {
    uint64_t address;
    uint32_t updates[SECTOR_WORDS];
} SectorUpdates;

/* The sectors of an access that have not been queued yet. */
typedef struct {
    Gpu *gpu;
    uint64_t issue_ps, last_turn_ps;
    unsigned count;
    SectorUpdates sectors[WARP_LANES];
} Tally;

static AtomicUnits *units_at(const Gpu *gpu, UmsimProcessor home)
{
    const Fabric *fabric = gpu->fabric.fabric;
    return home == UMSIM_CPU
               ? &fabric->host_memory->atomics
               : &fabric->gpu_memories[home == UMSIM_STRIPED ? gpu->id : home]->atomics;
}

static void queue_sectors(Tally *tally)
{
    PageTable *table = &tally->gpu->page_table;
    for (const SectorUpdates *sector = tally->sectors; sector < tally->sectors + tally->count;
         sector++) {
        Pte pte =
            leaf_pte(page_table_leaf(table, sector->address), &table->geometry, sector->address);
        if (pte_permission(pte) < PERMIT_WRITE)
            continue;
        uint32_t turns = 0;
        for (unsigned word = 0; word < SECTOR_WORDS; word++)
            turns = MAX(turns, sector->updates[word]);
        uint64_t turn_ps =
            atomic_units_serve(units_at(tally->gpu, pte_home(pte)), sector->address, turns,
                               tally->gpu->memory.queue->now_ps, tally->issue_ps);
        tally->last_turn_ps = MAX(tally->last_turn_ps, turn_ps);
    }
    tally->count = 0;
}

static SectorUpdates *sector_at(Tally *tally, uint64_t address)
{
    for (unsigned i = tally->count; i-- > 0;)
        if (tally->sectors[i].address == address)
            return &tally->sectors[i];
    if (tally->count == G_N_ELEMENTS(tally->sectors))
        queue_sectors(tally);
    tally->sectors[tally->count] = (SectorUpdates){.address = address};
    return &tally->sectors[tally->count++];
}

static void add_piece(Tally *tally, uint64_t start, uint64_t end)
{
    for (uint64_t address = start / WORD_BYTES * WORD_BYTES; address < end;) {
        SectorUpdates *sector = sector_at(tally, address / SECTOR_BYTES * SECTOR_BYTES);
        for (; address < MIN(end, sector->address + SECTOR_BYTES); address += WORD_BYTES)
            sector->updates[address % SECTOR_BYTES / WORD_BYTES]++;
    }
}

uint64_t atomic_turns_wait_ps(Gpu *gpu, const TraceOp *op, uint64_t bundle_width, uint64_t issue_ps)
{
    Tally tally = {.gpu = gpu, .issue_ps = issue_ps, .last_turn_ps = issue_ps};
    TraceRun storage;
    uint32_t run_count = 0;
    const TraceRun *runs = op_runs(op, &storage, &run_count);
    for (const TraceRun *run = runs; run < runs + run_count; run++)
        for (uint32_t piece = 0; piece < run->count; piece++)
            add_piece(&tally, run_piece_start(run, piece),
                      run_piece_start(run, piece) + run->bytes * bundle_width);
    queue_sectors(&tally);
    return tally.last_turn_ps - issue_ps;
}
