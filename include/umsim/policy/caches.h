/* Single accesses and remote requests, and caches of other memories' lines. These assume new
 * hardware. */
#ifndef UMSIM_POLICY_CACHES_H
#define UMSIM_POLICY_CACHES_H

#include "context.h"

UMSIM_BEGIN_DECLARATIONS

typedef enum { UMSIM_LOAD, UMSIM_STORE, UMSIM_ATOMIC } UmsimRequestKind;

/* One page's part of a GPU access. */
typedef struct {
    UmsimBlock *block;
    uint64_t address;
    uint64_t bytes;
    unsigned page;
    UmsimProcessor requester;
    UmsimProcessor home;
    bool writes;
    unsigned count; /* of warps that make it together, over adjoining bytes; see run.bundle_warps */
    UmsimRequestKind kind;
    UmsimOrigin origin;
} UmsimAccess;

#define UMSIM_LINE_BYTES 128U
#define UMSIM_WHOLE_LINE 15U /* a bit for each sector of 32 bytes */

typedef struct UmsimCache UmsimCache;

/* A GPU wants a line of another's memory, and L1 does not have it. The event passes through `cache`
 * and then, unless a cache serves it, through `send`. */
typedef struct {
    UmsimBlock *block;
    uint64_t address; /* of the line */
    unsigned page;
    unsigned offset, bytes; /* that the access covers; whole sectors in a captured trace */
    UmsimRequestKind kind;
    UmsimProcessor requester, home;
    uint64_t ready_ps; /* either hook may make it later */

    /* Decided by `cache`. */
    unsigned sectors;      /* a load may ask for more */
    UmsimCache *cache;     /* to look in, and to fill on a miss; at first null */
    UmsimProcessor source; /* of a load that misses; at first the home */
    bool skips_l1, skips_home_l2;
    /* Decided by `send`, for a store: the policy will deliver it, at the next fence or sooner. */
    bool absorbed;

    UmsimOrigin origin;
    /* Decided by `send`: what the data takes on the links, headers apart. At first 0, which is all
     * of its sectors. The memories read and write those all the same. */
    unsigned wire_bytes;
} UmsimRequest;

typedef enum {
    UMSIM_IN_L2,     /* takes one to three quarters of each L2 */
    UMSIM_IN_MEMORY, /* takes frames of each GPU, and is looked up at the cost of a memory read */
    UMSIM_IN_FLIGHT, /* holds nothing, but joins loads of a line that is on its way */
} UmsimStorage;

typedef enum {
    UMSIM_FLUSH,      /* emptied at each launch and grid barrier; stores write through */
    UMSIM_BROADCAST,  /* a write to a line that others cache is announced to all GPUs */
    UMSIM_DIRECTORY,  /* such a write is announced to those that cache the line */
    UMSIM_WRITE_BACK, /* a directory, and a line's only holder sends just its first store home */
} UmsimCoherence;

/* From `start` only: a four-way cache on every GPU, with `share` millionths of the storage. Null,
 * with the configuration refused, if that is not to be had. */
UmsimCache *umsim_cache_new(UmsimContext *context, UmsimStorage storage, UmsimCoherence coherence,
                            uint64_t share);

/* Gives a cache in L2 another share of one GPU's ways. */
void umsim_cache_resize(UmsimCache *cache, UmsimProcessor gpu, uint64_t share);

bool umsim_cache_holds(const UmsimCache *cache, UmsimProcessor gpu, uint64_t address);

/* The GPUs that have fetched the line since it was last invalidated; none with UMSIM_FLUSH. */
UmsimProcessors umsim_cache_sharers(const UmsimCache *cache, uint64_t address);

/* The time for which a GPU's memory has been busy so far. It may fall when a warm-up ends. */
uint64_t umsim_memory_busy_ps(const UmsimContext *context, UmsimProcessor gpu);

UMSIM_END_DECLARATIONS

#endif
