/* The storages that a recording has alive, and where PyTorch's allocator would have put them. */
#pragma once

#include "traces/workloads/toolkit/program.h"

typedef struct Storages Storages;

/* With `is_advised`, each segment prefers the GPU and is mapped for it. */
Storages *storages_new(Program *program, bool is_advised);
void storages_free(Storages *storages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Storages, storages_free)

/* `name` may be null. A segment is named after the first storage in it. */
bool storages_add(Storages *storages, uint64_t id, uint64_t bytes, const char *name,
                  GError **error);
bool storages_remove(Storages *storages, uint64_t id, GError **error);
bool storages_find(const Storages *storages, uint64_t id, AddressRange *range, GError **error);

/* What cuBLAS and PyTorch allocate for a host thread's first matrix multiply, and keep. */
void storages_add_blas_workspaces(Storages *storages);

/* The most bytes that were alive at once. */
uint64_t storages_peak_bytes(const Storages *storages);
