#include "traces/import/instruction.h"

#include "traces/import/scan.h"

/* The first match counts. A name matches whole parts of an opcode: RED is not REDUX. */
static const struct {
    const char *name;
    InstructionClass class;
    OpKind kind;
} opcodes[] = {
    {"LDG", CLASS_GLOBAL, OP_READ},          {"STG", CLASS_GLOBAL, OP_WRITE},
    {"ATOMG", CLASS_GLOBAL, OP_ATOMIC},      {"RED", CLASS_GLOBAL, OP_ATOMIC},
    {"REDG", CLASS_GLOBAL, OP_ATOMIC},       {"LD", CLASS_GENERIC, OP_READ},
    {"ST", CLASS_GENERIC, OP_WRITE},         {"ATOM", CLASS_GENERIC, OP_ATOMIC},
    {"LDGSTS", CLASS_ASYNC_COPY, OP_READ},   {"UTMALDG", CLASS_BULK_COPY, OP_READ},
    {"UTMASTG", CLASS_BULK_COPY, OP_WRITE},  {"UTMAREDG", CLASS_BULK_COPY, OP_ATOMIC},
    {"UBLKCP.S.S", CLASS_COMPUTE, OP_READ},  {"UBLKCP.G", CLASS_BULK_COPY, OP_WRITE},
    {"UBLKCP", CLASS_BULK_COPY, OP_READ},    {"UBLKRED.S", CLASS_COMPUTE, OP_READ},
    {"UBLKRED", CLASS_BULK_COPY, OP_ATOMIC}, {"UTMAPF", CLASS_PREFETCH, OP_READ},
    {"UBLKPF", CLASS_PREFETCH, OP_READ},     {"LDS", CLASS_SHARED, OP_READ},
    {"STS", CLASS_SHARED, OP_WRITE},         {"LDSM", CLASS_SHARED, OP_READ},
    {"STSM", CLASS_SHARED, OP_WRITE},        {"ATOMS", CLASS_SHARED, OP_ATOMIC},
    {"LDL", CLASS_LOCAL, OP_READ},           {"STL", CLASS_LOCAL, OP_WRITE},
    {"LDC", CLASS_CONSTANT, OP_READ},        {"ULDC", CLASS_CONSTANT, OP_READ},
    {"TEX", CLASS_TEXTURE, OP_READ},         {"TEXS", CLASS_TEXTURE, OP_READ},
    {"TLD", CLASS_TEXTURE, OP_READ},         {"TLDS", CLASS_TEXTURE, OP_READ},
    {"TLD4", CLASS_TEXTURE, OP_READ},        {"SULD", CLASS_TEXTURE, OP_READ},
    {"SUST", CLASS_TEXTURE, OP_WRITE},       {"BAR.ARV", CLASS_COMPUTE, OP_READ},
    {"BAR", CLASS_BARRIER, OP_READ},         {"MEMBAR", CLASS_FENCE, OP_READ},
    {"DEPBAR", CLASS_FENCE, OP_READ},        {"SYNCS.PHASECHK", CLASS_FENCE, OP_READ},
    {"REPLAY_START", CLASS_MARKER, OP_READ}, {"REPLAY_END", CLASS_MARKER, OP_READ},
};

static bool has_name(const char *opcode, const char *name)
{
    size_t length = strlen(name);
    return !strncmp(opcode, name, length) && (opcode[length] == '.' || opcode[length] <= ' ');
}

/* The first modifier that is a number of bits, bare or after U, S or F. */
static uint32_t bytes_per_lane_of(const char *opcode, const char *end)
{
    static const char *const widths[] = {"8", "16", "32", "64", "128", "256"};
    for (const char *c = opcode; c + 1 < end; c++)
        for (uint32_t i = 0; *c == '.' && i < G_N_ELEMENTS(widths); i++)
            if (has_name(c + (strchr("USF", c[1]) ? 2 : 1), widths[i]))
                return 1U << i;
    return 4;
}

Instruction instruction_from_opcode(const char *text)
{
    const char *end = text + token_length(text);
    Instruction instruction = {.bytes_per_lane = bytes_per_lane_of(text, end),
                               .addressing_lanes = WARP_LANES};
    for (size_t i = 0; i < G_N_ELEMENTS(opcodes); i++) {
        if (opcodes[i].name[0] == text[0] && has_name(text, opcodes[i].name)) {
            instruction.class = opcodes[i].class;
            instruction.kind = opcodes[i].kind;
            break;
        }
    }
    /* These move one, two or four matrices; eight lanes each name a 16-byte row of one. */
    if (has_name(text, "LDSM") || has_name(text, "STSM")) {
        instruction.bytes_per_lane = 16;
        instruction.addressing_lanes = has_name(end - 2, ".4")   ? 32
                                       : has_name(end - 2, ".2") ? 16
                                                                 : 8;
    }
    return instruction;
}

static guint hash_text(const void *key)
{
    const Instruction *instruction = key;
    guint hash = 0;
    for (size_t i = 0; i < instruction->text_length; i++)
        hash = hash * 33 + (guchar)instruction->text[i];
    return hash;
}

static gboolean have_same_text(const void *a, const void *b)
{
    const Instruction *left = a, *right = b;
    return left->text_length == right->text_length &&
           !memcmp(left->text, right->text, left->text_length);
}

void instruction_table_init(InstructionTable *table)
{
    table->by_id = g_ptr_array_new_with_free_func(g_free);
    table->by_text = g_hash_table_new(hash_text, have_same_text);
}

void instruction_table_clear(InstructionTable *table)
{
    g_hash_table_unref(table->by_text);
    g_ptr_array_unref(table->by_id);
}

const Instruction *instruction_table_intern(InstructionTable *table, const Instruction *instruction,
                                            GError **error)
{
    Instruction *held = g_hash_table_lookup(table->by_text, instruction);
    if (held)
        return held;
    if (table->by_id->len == MOST_INSTRUCTIONS) {
        fail_input(error, "more distinct instructions than the limit of %d", MOST_INSTRUCTIONS);
        return NULL;
    }
    held = g_malloc0(sizeof *held + instruction->text_length + 1);
    *held = *instruction;
    held->id = table->by_id->len;
    held->text = memcpy(held + 1, instruction->text, instruction->text_length);
    g_ptr_array_add(table->by_id, held);
    g_hash_table_add(table->by_text, held);
    return held;
}
