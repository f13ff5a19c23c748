/* Files that appear whole or not at all, and nameless ones for data too large for memory. */
#pragma once

#include "sim/error.h"

#include <jansson.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    char *path;
    char *temporary_path; /* null when writing straight to a pipe or device */
    bool is_nameless;     /* it gets that path only when it is committed */
} OutputFile;

/* "-" is standard output. */
OutputFile *output_file_open(const char *path, GError **error);

/* Whether the file could be written. It changes nothing. */
bool output_file_check(const char *path, GError **error);

/* Reports any failed write, then gives the file its name. */
bool output_file_commit(OutputFile *file, GError **error);

/* Removes the file unless it was committed. */
void output_file_close(OutputFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_close)

/* Removes every file that is still open. Safe in a signal handler. */
void output_files_abandon(void);

bool output_file_write_json(const char *path, const json_t *value, GError **error);

/* A file in $TMPDIR, open for reading and writing, that vanishes when closed. */
FILE *scratch_file_open(GError **error);

/* Reads exactly `size` bytes; false if the file ends first or the read fails. */
bool read_exactly_at(int descriptor, void *bytes, size_t size, uint64_t offset);
