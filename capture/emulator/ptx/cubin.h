/* What the machine code beside the PTX tells: the registers that ptxas gave each kernel. */
#pragma once

#include "sim/error.h"

/* 0 if the ELF file does not say. */
uint32_t cubin_registers(const GString *cubin, const char *kernel);
