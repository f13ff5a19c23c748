/* A kernel's constant rows, each kept once. */
#pragma once

#include "capture/emulator/machine/code.h"

typedef struct ConstantPool ConstantPool;

/* It fills the code's `constants` and `constant_bytes`. */
ConstantPool *constant_pool_new(KernelCode *code);
void constant_pool_free(ConstantPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConstantPool, constant_pool_free)

Row constant_pool_add(ConstantPool *pool, ConstantRow constant);

/* What a negative row holds. */
ConstantRow constant_pool_at(const ConstantPool *pool, Row row);
