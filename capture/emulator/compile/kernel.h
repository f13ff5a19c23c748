/* Compiles a kernel, with every function that it can call, for the machine. */
#pragma once

#include "capture/emulator/machine/code.h"

/* The module must outlive it. */
KernelCode *kernel_compile(const PtxModule *module, const PtxFunction *entry, GError **error);
void kernel_code_free(KernelCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelCode, kernel_code_free)
