/* The time that an access to another processor's memory takes. */
#pragma once

#include "models/hardware/memory/local_path.h"

/* The part of an access that lies within one page. */
typedef struct {
    Sm *sm;
    PageLeaf *leaf;
    UmsimProcessor home; /* may be UMSIM_STRIPED */
    OpKind kind;
    bool paced;
    uint64_t address, bytes, ready_ps;
} RemoteAccess;

LineTiming access_remote(const RemoteAccess *access);

/* The same but quicker, for up to LONGEST_CURSOR_BYTES at one home, which no policy or access
 * counter sees. */
LineTiming load_remote(Sm *sm, UmsimProcessor home, uint64_t address, uint64_t bytes,
                       uint64_t ready_ps);
LineTiming store_remote(Sm *sm, UmsimProcessor home, uint64_t address, uint64_t bytes,
                        uint64_t ready_ps);

/* Whether all its lines are in the GPU's own stripes. */
bool stripes_are_local(const Sm *sm, uint64_t address, uint64_t bytes);

/* Through the link policy, if there is one, and over the links. */
LineTiming remote_send(Machine *machine, UmsimRequest *request);

/* Lets the region around the address count again. Returns a bit for each 64 KiB of the block that
 * the counter saw touched. */
uint32_t access_counter_clear(const Machine *machine, PageLeaf *leaf, uint64_t address);
