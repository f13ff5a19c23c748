/* Accel-Sim's traces: a list of commands, and a file per kernel. */
#pragma once

#include "sim/io/line_reader.h"
#include "traces/import/importer.h"

/* Errors from these three are located. */
bool accelsim_read_folder(Importer *importer, const char *folder, GError **error);
bool accelsim_read_list(Importer *importer, LineReader *lines, GError **error);
bool accelsim_read_kernel(Importer *importer, LineReader *lines, GError **error);

/* Adds an empty launch in the place of a kernel file, which is not opened. */
bool accelsim_skip_kernel(Importer *importer, const char *path, GError **error);

/* Adds the paths of the files that importing this folder or list could read. */
void accelsim_add_folder_files(const char *folder, GPtrArray *paths);
void accelsim_add_listed_files(const char *list_path, GPtrArray *paths);

/* Whether a file's first line is that of a list. */
bool accelsim_is_command(const char *line);

enum { REMEMBERED_PCS = 4096 };

/* A kernel file being read. */
typedef struct {
    Importer *importer;
    ImportedKernel kernel;
    bool is_grouped;
    bool knows_columns;
    uint32_t columns_before_pc;
    /* The instruction last seen at each PC, which spares parsing it again. */
    const Instruction *remembered[REMEMBERED_PCS];
    Execution execution;
} AccelsimKernel;

/* These three do not locate their errors. In a grouped file, they are called in this order. */
bool accelsim_begin_cta(AccelsimKernel *file, const uint32_t cta[3], GError **error);
bool accelsim_begin_warp(AccelsimKernel *file, uint64_t warp, GError **error);
bool accelsim_read_instruction(AccelsimKernel *file, const char *line, GError **error);

/* Reads what follows the header of a .tracez file, from `offset` on. */
bool accelsim_read_tracez_body(AccelsimKernel *file, const char *path, uint64_t offset,
                               GError **error);
