/* The emulated GPUs' memory. Addresses come from one range, in order, so they are the same in every
 * run. As in CUDA, large allocations start on 2 MiB and small ones share such a block. Device
 * memory is kept elsewhere, so the CPU cannot use its addresses. */
#pragma once

#include "capture/emulator/machine/launch.h"
#include "capture/emulator/runtime/session.h"
#include "traces/trace.h"

typedef struct Chunk Chunk;

typedef struct {
    AddressRange range; /* first, as the tree's key */
    char *memory;
    Origin origin; /* ORIGIN_RUNTIME is constant memory */
    int device;
    unsigned flags;   /* of pinned memory */
    bool is_variable; /* of a module, so never freed */
    Chunk *chunk;     /* null for the program's own memory, once registered */
} Allocation;

/* Each tells the recorder. Null if memory has run out. */
Allocation *allocation_new(Origin origin, int device, size_t bytes);
Allocation *allocation_register(void *memory, size_t bytes);
void allocation_free(Allocation *allocation);

/* The one that overlaps the range, or null. */
Allocation *allocation_over(const void *pointer, size_t bytes);

/* Where the emulator reads and writes those bytes. Null if they leave their allocation, or if a
 * device's pointer is needed and this is none. */
char *allocation_memory(const void *pointer, size_t bytes, bool must_be_allocated);

uint64_t allocations_used_bytes(int device);
void allocations_free_all(int device);

/* False if that was so already. */
bool allocations_set_peer_access(int device, int peer, bool is_enabled);

/* For a kernel's Host. */
bool allocations_find_region(int device, uint64_t address, Region *region);
char *allocations_explain(int device, uint64_t address);
