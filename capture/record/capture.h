/* Runs a CUDA program, and writes a trace for each of its processes that uses a GPU. */
#pragma once

#include "sim/error.h"

typedef struct {
    char **command;
    const char *output;                 /* ends in .umt */
    const char *kernels, *kernel_regex; /* may be null */
    uint64_t buffer_bytes;
    bool skips_timing;
    bool host_initialises; /* managed and malloc memory */
} CaptureRequest;

/* Returns the program's exit status, as a shell would give it. Progress goes to standard error. */
int capture_run(const CaptureRequest *request, GError **error);

/* A file that the build makes only where CUDA is. */
char *capture_find_file(const char *name, GError **error);
