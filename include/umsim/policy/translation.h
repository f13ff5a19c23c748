/* TLB misses, page-table walks and the invalidation of PTEs. These assume new hardware. */
#ifndef UMSIM_POLICY_TRANSLATION_H
#define UMSIM_POLICY_TRANSLATION_H

#include "context.h"

UMSIM_BEGIN_DECLARATIONS

typedef enum {
    UMSIM_MISSED_FIRST_TLB,
    UMSIM_MISSED_LAST_TLB, /* a walk is next, on the GPU or at the host */
    UMSIM_WILL_FAULT,      /* the page is not mapped, and a walk will find that out */
    UMSIM_HOST_WALK,       /* the request has reached the host, whose TLB lacks it */
} UmsimTranslationStage;

typedef struct {
    UmsimTranslationStage stage;
    UmsimProcessor gpu;
    unsigned sm;
    uint64_t address;
    uint64_t entry;     /* names the translation in a TLB of this stage */
    uint64_t displaced; /* from the last TLB, by this miss; or 0 */
    uint64_t ready_ps;
    uint64_t queue_ps;  /* the wait for the L2 TLB, after the first; or for a walker at the host */
    bool walks_at_host; /* for mapped pages too: tlb.host_walks=all */

    /* Decided by `translate`. The earlier of this answer and the usual one counts. */
    uint64_t answered_ps; /* at first UMSIM_NEVER */
    bool is_final;        /* the usual way is not tried at all */
    bool skips_host_tlb;  /* the walk's result is not kept there */

    UmsimOrigin origin;
    uint64_t entry_bytes; /* of address space that `entry` covers */
} UmsimTranslation;

/* The driver tells a GPU to invalidate the PTEs of pages. TLBs are always shot down at once. */
typedef struct {
    UmsimBlock *block;
    UmsimProcessor gpu;
    UmsimPages pages;
    bool is_mapped; /* false in a broadcast to a GPU that maps none of them */
    /* Decided by `invalidate`. */
    uint64_t walks;   /* of the GPU's page table */
    uint64_t wait_ps; /* for the GPU's answer */
    bool awaits_walks;
    /* If the pages are moving to a GPU, these walks write their new mappings too. The GPU can use
     * them once the copy has arrived. */
    bool carries_mapping;
} UmsimInvalidation;

typedef struct UmsimTlb UmsimTlb;

UmsimTlb *umsim_first_tlb(UmsimContext *context, UmsimProcessor gpu, unsigned sm);
UmsimTlb *umsim_last_tlb(UmsimContext *context, UmsimProcessor gpu, unsigned sm);
UmsimTlb *umsim_host_tlb(UmsimContext *context);

/* A fully associative TLB of the policy's own, which the GPU's shootdowns reach. */
UmsimTlb *umsim_tlb_new(UmsimContext *context, UmsimProcessor gpu, unsigned entries);

/* `add` returns the entry that made room, or 0; `take` removes the entry and says if it was there.
 */
bool umsim_tlb_holds(const UmsimTlb *tlb, uint64_t entry);
uint64_t umsim_tlb_add(UmsimTlb *tlb, uint64_t entry);
bool umsim_tlb_take(UmsimTlb *tlb, uint64_t entry);

/* A GPU's last TLB can keep entries for other GPUs, as guests. This gives the form in which it must
 * keep one, so that shootdowns find it. An entry that is in that form already is returned as it is.
 */
uint64_t umsim_guest_entry(uint64_t entry);

/* Takes one of the GPU's walkers, and returns when it is done. */
uint64_t umsim_walk(UmsimContext *context, UmsimProcessor gpu, uint64_t address, uint64_t ready_ps);

/* Starts a walk that brings the address's translation into the SM's last TLB. It takes a walker,
 * and a lookup that comes before it ends waits for it. Returns false, and does nothing, if the
 * address is not mapped, the TLB has it already, or too many such walks are under way. */
bool umsim_prefetch_translation(UmsimContext *context, UmsimProcessor gpu, unsigned sm,
                                uint64_t address);

UMSIM_END_DECLARATIONS

#endif
