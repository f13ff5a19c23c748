/* The fatbins that a program registers, with their kernels and variables. Each is read, compiled or
 * given memory only when it is first used. */
#pragma once

#include "capture/emulator/runtime/memory/allocations.h"

typedef struct Module Module;

typedef struct {
    Module *module;
    const char *symbol;
    char *name; /* demangled */
    KernelCode *code;
    uint32_t registers;
    unsigned architecture;                            /* of its PTX */
    uint32_t most_dynamic_shared_bytes[MOST_DEVICES]; /* as the program has set it, or 0 */
    bool needs_order;                                 /* its CTAs have been seen to depend on it */
} Kernel;

/* The wrapper is nvcc's. */
Module *module_register(const void *wrapper);
void module_add_kernel(Module *module, const void *host_function, const char *symbol);
void module_add_variable(Module *module, const void *host_variable, const char *symbol);
void module_add_managed_variable(Module *module, void **host_pointer, const char *symbol);

/* Points the host's pointers at the managed variables. */
void module_initialise(Module *module);

/* From its host function, or from the Kernel itself, which is CUDA's handle for it. May be null. */
Kernel *kernel_of(const void *function);

/* Compiles it, or ends the program. */
void kernel_prepare(Kernel *kernel);

G_NORETURN void kernel_fail(const Kernel *kernel, const char *cause);

/* A variable's memory on that device. The first is null for what is no variable. */
const Allocation *variable_of_host(const void *host_variable, int device);
const Allocation *variable_in(Module *module, const PtxVariable *variable, int device);
