#include "capture/emulator/compile/constants.h"

#include <string.h>

struct ConstantPool {
    KernelCode *code;
    GHashTable *by_value, *by_row;
};

static guint hash_constant(const void *key)
{
    const ConstantRow *constant = key;
    return g_int64_hash(&constant->value) ^ (guint)(constant->value >> 32) ^
           g_direct_hash(constant->variable) ^ constant->kind << 24 ^
           (guint)(constant->operands[0] + 31 * constant->operands[1]);
}

static gboolean are_alike(const void *a, const void *b)
{
    const ConstantRow *left = a, *right = b;
    return left->kind == right->kind && left->bytes == right->bytes &&
           left->value == right->value && left->variable == right->variable &&
           !memcmp(left->operands, right->operands, sizeof left->operands);
}

ConstantPool *constant_pool_new(KernelCode *code)
{
    ConstantPool pool = {code, g_hash_table_new_full(hash_constant, are_alike, g_free, NULL),
                         g_hash_table_new(NULL, NULL)};
    return g_memdup2(&pool, sizeof pool);
}

void constant_pool_free(ConstantPool *pool)
{
    g_hash_table_unref(pool->by_row);
    g_hash_table_unref(pool->by_value);
    g_free(pool);
}

Row constant_pool_add(ConstantPool *pool, ConstantRow constant)
{
    ConstantRow *kept = g_hash_table_lookup(pool->by_value, &constant);
    if (kept)
        return kept->row;
    pool->code->constant_bytes += constant.bytes == sizeof(uint64_t) ? WIDE_ROW_BYTES : ROW_BYTES;
    constant.row = -(Row)pool->code->constant_bytes;
    g_array_append_val(pool->code->constants, constant);
    kept = g_memdup2(&constant, sizeof constant);
    g_hash_table_add(pool->by_value, kept);
    g_hash_table_insert(pool->by_row, GINT_TO_POINTER(constant.row), kept);
    return constant.row;
}

ConstantRow constant_pool_at(const ConstantPool *pool, Row row)
{
    return *(const ConstantRow *)g_hash_table_lookup(pool->by_row, GINT_TO_POINTER(row));
}
