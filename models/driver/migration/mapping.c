#include "models/driver/migration/mapping.h"

#include "models/base/page_runs.h"
#include "models/driver/migration/invalidation.h"
#include "models/driver/state/mirroring.h"
#include "models/driver/state/ptes.h"
#include "models/hardware/mmu/translation.h"

/* Linux removes a process's mappings under one lock, so all GPUs' threads take turns here. */
static void unmap_from_cpu(BlockOp *op, UmsimPages pages, bool is_first)
{
    const DriverCosts *costs = block_op_costs(op);
    Workers *workers = op->worker->workers;
    uint64_t work_ps = is_first * costs->cpu_unmap_ps +
                       umsim_pages_count(pages) * costs->cpu_unmap_page_ps +
                       (pages_count_runs(pages) - 1) * costs->cpu_unmap_run_ps;
    uint64_t done_ps = resource_use(&workers->cpu_page_table_lock, workers->queue->now_ps,
                                    op->worker->clock_ps, work_ps);
    block_op_spend(op, WORK_UNMAP, done_ps - op->worker->clock_ps);
}

UmsimPages mapping_revoke(BlockOp *op, UmsimProcessor processor, UmsimPages pages, Permission lost)
{
    const DriverCosts *costs = block_op_costs(op);
    ProcessorState *state = &op->block->on[processor];
    pages = umsim_pages_and(pages, *permitted_pages(state, lost));
    if (!umsim_pages_any(pages))
        return pages;
    for (Permission permission = lost; permission <= PERMIT_ATOMIC; permission++)
        *permitted_pages(state, permission) =
            umsim_pages_without(*permitted_pages(state, permission), pages);
    ptes_rewrite(op->pager->space, op->block, processor, pages);
    bool first = processors_add(&op->unmap_charged, processor);
    if (processor == UMSIM_CPU) {
        unmap_from_cpu(op, pages, first);
    } else {
        invalidation_await(op, processor, pages,
                           first * costs->gpu_unmap_ps +
                               op->worker->owes_flush * costs->gpu_flush_ps);
        op->worker->owes_flush = false;
        gmmu_shoot_down(&op->pager->machine->gpus[processor].mmu, op->block->address, &pages);
    }
    return pages;
}

UmsimPages mapping_foreign_atomics(const VaSpace *space, UmsimBlock *block,
                                   UmsimProcessor processor)
{
    UmsimPages pages = {0};
    if (!space->spec->atomics_are_system_wide)
        return pages;
    UmsimProcessors others = space->spec->processors & ~UMSIM_ONLY(processor);
    UMSIM_FOR_EACH_PROCESSOR (home, space->spec->processors)
        UMSIM_FOR_EACH_PROCESSOR (other, others & ~space->topology->fast_to[home])
            pages = umsim_pages_or(
                pages, umsim_pages_and(block->on[home].resident,
                                       *permitted_pages(&block->on[other], PERMIT_ATOMIC)));
    return pages;
}

static void revoke_and_notify(BlockOp *op, UmsimProcessor loser, UmsimPages pages, Permission lost)
{
    const Decisions *decisions = op->pager->decisions;
    UmsimRevocation revocation = {op->block, mapping_revoke(op, loser, pages, lost), loser};
    if (umsim_pages_any(revocation.pages))
        worker_pay(op->worker, decisions->on_revocation(decisions->policies, &revocation));
}

/* Atomics without a native link are safe only while nobody else writes. So a new user of atomics
 * takes the others' right to write, and a new writer takes their right to such atomics. */
static void settle_atomics(BlockOp *op, UmsimProcessor processor, UmsimProcessor home,
                           UmsimPages writes, UmsimPages atomics)
{
    const VaSpace *space = op->pager->space;
    if (!space->spec->atomics_are_system_wide)
        return;
    bool is_native = has_native_atomics(space->topology, processor, home);
    UMSIM_FOR_EACH_PROCESSOR (other, space->spec->processors & ~UMSIM_ONLY(processor)) {
        bool other_is_native = has_native_atomics(space->topology, other, home);
        if (processor != UMSIM_CPU && !(other_is_native && is_native))
            revoke_and_notify(op, other, atomics, PERMIT_WRITE);
        if (!other_is_native)
            revoke_and_notify(op, other, writes, PERMIT_ATOMIC);
    }
}

/* Returns the pages that gained it. */
static UmsimPages add_permission(ProcessorState *state, Permission permission, UmsimPages pages)
{
    UmsimPages *permitted = permitted_pages(state, permission);
    UmsimPages gained = umsim_pages_without(pages, *permitted);
    *permitted = umsim_pages_or(*permitted, pages);
    return gained;
}

/* Returns the pages whose mapping changed. */
static UmsimPages grant_at_home(BlockOp *op, UmsimProcessor processor, UmsimProcessor home,
                                UmsimPages pages, const Grant *grant)
{
    const VaSpace *space = op->pager->space;
    UmsimBlock *block = op->block;
    ProcessorState *state = &block->on[processor];
    UmsimPages writable_on_demand =
        umsim_pages_or(grant->read_only, mapping_foreign_atomics(space, block, processor));
    UmsimPages unwritable = umsim_pages_or(umsim_pages_without(writable_on_demand, grant->writes),
                                           mirroring_read_only_at(block, home));
    UmsimPages writes = umsim_pages_without(pages, unwritable);
    UmsimPages atomics = umsim_pages_and(writes, grant->atomics);
    settle_atomics(op, processor, home, writes, atomics);
    if (has_native_atomics(space->topology, processor, home))
        atomics = writes;
    UmsimPages changed = add_permission(state, PERMIT_READ, pages);
    changed = umsim_pages_or(changed, add_permission(state, PERMIT_WRITE, writes));
    return umsim_pages_or(changed, add_permission(state, PERMIT_ATOMIC, atomics));
}

/* With no driver to write them, new mappings are a message to the GPU, and a walk of its own page
 * table if it has one. */
static void send_mappings(BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    Machine *machine = op->pager->machine;
    Gmmu *mmu = &machine->gpus[gpu].mmu;
    const TlbConfig *tlb = &machine->spec.config.tlb;
    uint64_t clock_ps = op->worker->clock_ps, written_ps = clock_ps + mmu->host_latency_ps;
    transfer_note_moving(op->transfer, pages);
    if (op->map_charged & UMSIM_ONLY(gpu))
        return;
    if (tlb->host_walks != HOST_WALKS_ALL && !tlb->is_perfect)
        written_ps = translation_walk(mmu, op->block->address, written_ps);
    transfer_delay_mappings(op->transfer, written_ps - clock_ps);
}

void mapping_grant(BlockOp *op, UmsimProcessor processor, const Grant *grant)
{
    const VaSpace *space = op->pager->space;
    const DriverCosts *costs = block_op_costs(op);
    UmsimBlock *block = op->block;
    UmsimPages left = umsim_pages_and(grant->pages, block->populated), changed = {0};
    for (unsigned i = 0; i < block->processor_count && umsim_pages_any(left); i++) {
        UmsimProcessor home = space->proximity.order[processor][i];
        UmsimPages there = umsim_pages_and(left, block->on[home].resident);
        left = umsim_pages_without(left, there);
        if (umsim_pages_any(there) && can_reach(space->topology, processor, home))
            changed = umsim_pages_or(changed, grant_at_home(op, processor, home, there, grant));
    }
    if (!umsim_pages_any(changed))
        return;
    compact_add(&block->on[processor].uncommitted, changed);
    block->has_uncommitted |= UMSIM_ONLY(processor);
    if (processor != UMSIM_CPU && block_op_serves_singly(op))
        send_mappings(op, processor, changed);
    if (processor == UMSIM_CPU)
        block_op_spend(op, WORK_MAP, umsim_pages_count(changed) * costs->cpu_map_page_ps);
    else
        block_op_spend(op, WORK_MAP,
                       processors_add(&op->map_charged, processor) * costs->gpu_map_ps +
                           processors_add(&block->set_up, processor) * costs->block_setup_ps);
}

void mapping_follow_advice(BlockOp *op, UmsimPages pages)
{
    const UmsimBlock *block = op->block;
    for (guint i = 0; i < block->regions->len; i++) {
        const Region *region = block_region(block, i);
        const UmsimAdvice *advice = &region->advice;
        if (advice->read_mostly)
            continue;
        UMSIM_FOR_EACH_PROCESSOR (processor, advice->accessed_by) {
            Grant grant = {.pages = umsim_pages_and(pages, block_paged_pages(block, region))};
            /* The preferred processor faults instead, which brings the pages home. */
            if (processor == advice->preferred && advice->kind != UMSIM_MEMORY_SYSTEM)
                grant.pages = umsim_pages_and(grant.pages, block->on[processor].resident);
            mapping_grant(op, processor, &grant);
        }
    }
}
