/* Cuts a kernel's body, given warp by warp, into chunks. */
#pragma once

#include "traces/format/packed_body.h"

typedef struct BodyPacker BodyPacker;

BodyPacker *body_packer_new(RecordWriter *writer);
void body_packer_free(BodyPacker *packer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BodyPacker, body_packer_free)

/* CTAs must ascend, and the warps within one. */
bool body_packer_begin_cta(BodyPacker *packer, uint64_t cta, GError **error);
void body_packer_begin_warp(BodyPacker *packer, uint32_t warp);
bool body_packer_add(BodyPacker *packer, const TraceOp *op, GError **error);

/* At least one op. `runs` holds those of all that have any, in order. */
bool body_packer_add_many(BodyPacker *packer, const TraceOp *ops, uint32_t op_count,
                          const TraceRun *runs, uint32_t run_count, GError **error);

/* Ends the body, appends its ChunkIndexEntry to `index`, and is ready for another. */
bool body_packer_finish(BodyPacker *packer, BodyCounts *counts, GArray *index, GError **error);
