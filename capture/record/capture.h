/* Runs a CUDA program, and writes a trace for each of its processes that uses a GPU. */
#pragma once

#include "capture/protocol.h"
#include "sim/error.h"

typedef struct {
    char **command;
    const char *output;                 /* ends in .umt */
    const char *kernels, *kernel_regex; /* may be null */
    uint64_t buffer_bytes;
    bool skips_timing;
    bool host_initialises;      /* managed and malloc memory */
    const Emulation *emulation; /* null on a GPU */
    /* While an emulated kernel runs, and with a null label once it has ended. May be null. */
    void (*show_progress)(const char *label, double share_done);
} CaptureRequest;

/* Returns the program's exit status, as a shell would give it. Progress goes to standard error. */
int capture_run(const CaptureRequest *request, GError **error);
