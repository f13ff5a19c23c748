/* A GPU's frames, the choice of a victim, and queues that keep frames in order. */
#ifndef UMSIM_POLICY_EVICTION_H
#define UMSIM_POLICY_EVICTION_H

#include "context.h"

UMSIM_BEGIN_DECLARATIONS

/* A frame is the unit of GPU capacity and eviction. A GPU numbers its frames densely from 0. */
typedef uint32_t UmsimFrame;
#define UMSIM_NO_FRAME UINT32_MAX

typedef enum {
    UMSIM_FRAME_FILLED,  /* it holds pages now, and did not */
    UMSIM_FRAME_RENEWED, /* it held pages, and the driver named it as a destination again */
    UMSIM_FRAME_EMPTIED, /* its last page left; empty frames are reused before any is evicted */
} UmsimFrameChange;

typedef struct {
    UmsimProcessor gpu;
    UmsimFrame frame;
    UmsimFrameChange change;
    UmsimBlock *block;
    unsigned first_page;
} UmsimFrameEvent;

/* A GPU is full, and `block` needs a frame. It is null when the room is for umsim_make_room. */
typedef struct {
    UmsimProcessor gpu;
    UmsimBlock *block;
    /* Decided by `evict`. With no victim the page waits for one, or is mapped from host memory. */
    UmsimFrame victim;          /* must be evictable */
    UmsimPages also;            /* of the victim's block: their frames go too, where evictable */
    UmsimProcessor destination; /* at first the CPU, which also takes what a peer has no room for */
} UmsimEviction;

/* The policy's private state for the frame: see frame_state_bytes. */
void *umsim_frame_state(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame);

uint64_t umsim_frame_capacity(const UmsimContext *context, UmsimProcessor gpu);
uint64_t umsim_frames_free(const UmsimContext *context, UmsimProcessor gpu);

/* The frame that the page lies in, or UMSIM_NO_FRAME if that frame holds nothing. */
UmsimFrame umsim_frame_of(const UmsimContext *context, const UmsimBlock *block, UmsimProcessor gpu,
                          unsigned page);

/* The block whose pages the frame holds, or null. `first_page` may be null. */
UmsimBlock *umsim_frame_block(const UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame,
                              unsigned *first_page);

/* Whether the frame holds pages, and no access is waiting for them. */
bool umsim_frame_is_evictable(const UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame);

/* Queues an action that asks the eviction policy for victims until this many frames are free. */
void umsim_make_room(UmsimContext *context, UmsimProcessor gpu, uint64_t frames);

/* Changes a GPU's capacity, as memory compression would, but never to less than is in use. */
void umsim_set_frame_capacity(UmsimContext *context, UmsimProcessor gpu, uint64_t frames);

/* ---- Keeping frames in order ---- */

/* Each policy has priority queues of its own for each GPU, numbered from 0; most need only that
 * one. A frame is in at most one of them, and leaves it when emptied. Raising a rank takes constant
 * time, and the rest logarithmic. UMSIM_NO_FRAME is passed over. */
void umsim_rank_frame(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame, uint32_t queue,
                      uint64_t rank);

/* The evictable frame of lowest rank, or UMSIM_NO_FRAME. Of equals, it is the one that joined the
 * queue first. `rank` may be null. */
UmsimFrame umsim_lowest_frame(UmsimContext *context, UmsimProcessor gpu, uint32_t queue,
                              uint64_t *rank);

UMSIM_END_DECLARATIONS

#endif
