/* Fields and their defaults are those of the configuration classes of transformers 5.17. */
#include "traces/workloads/learning/llm/config_file.h"

#include "sim/io/json_path.h"
#include "sim/io/line_reader.h"
#include "traces/workloads/learning/llm/built_in.h"

#include <string.h>

enum {
    MOST_LAYERS = 1024,
    MOST_HEADS = 4096,
    MOST_EXPERTS = 4096,
    LARGEST_WIDTH = 1 << 18,
    MOST_ROWS = 1 << 24,
    OPT_UNUSED_POSITIONS = 2,
};

/* The default of a field that must be there. */
#define REQUIRED UINT64_MAX

/* What a family's code has, whatever its files say; and the switches that it heeds. */
enum {
    HEEDS_ATTENTION_BIAS = 1 << 0,
    HEEDS_MLP_BIAS = 1 << 1,
    HEEDS_WINDOW = 1 << 2,
    HAS_WINDOW_SWITCH = 1 << 3,
    HAS_QKV_BIAS = 1 << 4,
    HAS_HEAD_NORMS = 1 << 5,
    HAS_EXPERTS = 1 << 6,
    TIES_BY_DEFAULT = 1 << 7,
    IS_OPT = 1 << 8,
};

typedef struct {
    const char *model_type;
    unsigned traits;
    const char *mlp_field;
    uint64_t key_heads, head_width, window; /* defaults, or 0 if there is none of its own */
} Family;

#define QWEN (HEEDS_WINDOW | HAS_WINDOW_SWITCH)
#define QWEN3 (QWEN | HEEDS_ATTENTION_BIAS | HAS_HEAD_NORMS)

static const Family families[] = {
    {"llama", HEEDS_ATTENTION_BIAS | HEEDS_MLP_BIAS, "intermediate_size", 0, 0, 0},
    {"gemma", HEEDS_ATTENTION_BIAS | TIES_BY_DEFAULT, "intermediate_size", 16, 256, 0},
    {"mistral", HEEDS_WINDOW, "intermediate_size", 8, 0, 4096},
    {"mixtral", HEEDS_WINDOW | HAS_EXPERTS, "intermediate_size", 8, 0, 0},
    {"opt", IS_OPT | TIES_BY_DEFAULT, "ffn_dim", 0, 0, 0},
    {"phi3", HEEDS_WINDOW, "intermediate_size", 0, 0, 0},
    {"qwen2", QWEN | HAS_QKV_BIAS, "intermediate_size", 32, 0, 4096},
    {"qwen3", QWEN3, "intermediate_size", 32, 128, 4096},
    {"qwen3_moe", QWEN3 | HAS_EXPERTS, "moe_intermediate_size", 4, 0, 4096},
};

/* Any value but null, false, 0 or an empty list means that the model has the feature. */
static const char *const unmodelled[][2] = {
    {"text_config", "a model with several parts"},
    {"is_encoder_decoder", "an encoder"},
    {"add_cross_attention", "cross-attention"},
    {"use_bidirectional_attention", "attention in both directions"},
    {"kv_lora_rank", "latent attention"},
    {"n_shared_experts", "shared experts"},
    {"shared_expert_intermediate_size", "shared experts"},
    {"first_k_dense_replace", "dense layers among those with experts"},
    {"mlp_only_layers", "dense layers among those with experts"},
    {"n_embd", "GPT-2's family"},
    {"_remove_final_layer_norm", "a model with no final norm"},
};

/* Reading goes on after a failure, with harmless values, and the first error is kept. */
typedef struct {
    const char *source;
    const json_t *root;
    GError *error;
} Fields;

/* Jansson keeps no positions, so this looks for the field's name. 0 if it is not there. */
static uint64_t line_of(const Fields *fields, const char *field)
{
    g_autofree char *quoted =
        g_strdup_printf("\"%s\"", strchr(field, '.') ? strchr(field, '.') + 1 : field);
    g_autoptr(LineReader) lines = g_file_test(fields->source, G_FILE_TEST_IS_REGULAR)
                                      ? line_reader_open(fields->source, NULL)
                                      : NULL;
    for (const char *line; lines && (line = line_reader_next(lines, NULL));)
        if (strstr(line, quoted))
            return line_reader_line(lines);
    return 0;
}

G_GNUC_PRINTF(3, 4) static void refuse(Fields *fields, const char *field, const char *format, ...)
{
    if (fields->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fail_input(&fields->error, "%s: %s", field, cause);
    fail_at(&fields->error, fields->source, line_of(fields, field));
}

static const json_t *value_of(const Fields *fields, const char *field)
{
    const json_t *value = json_at(fields->root, field);
    return json_is_null(value) ? NULL : value;
}

static uint64_t read_count(Fields *fields, const char *field, uint64_t otherwise, uint64_t most)
{
    const json_t *value = value_of(fields, field);
    if (!value && otherwise != REQUIRED)
        return otherwise;
    double number = json_number_value(value);
    if (number >= 1 && number <= (double)most && number == (double)(uint64_t)number)
        return (uint64_t)number;
    refuse(fields, field, "%s a whole number from 1 to %" PRIu64,
           value ? "it must be" : "it is missing, and must be", most);
    return 1;
}

static bool read_switch(Fields *fields, const char *field, bool otherwise)
{
    const json_t *value = value_of(fields, field);
    if (value && !json_is_boolean(value))
        refuse(fields, field, "it must be true or false");
    return value ? json_is_true(value) : otherwise;
}

static const char *read_text(Fields *fields, const char *field)
{
    const json_t *value = value_of(fields, field);
    if (value && !json_is_string(value))
        refuse(fields, field, "it must be text");
    return json_string_value(value);
}

/* A default of the family's own holds only if the field is absent; null asks for none. */
static uint64_t default_for(const Fields *fields, const char *field, uint64_t own, uint64_t plain)
{
    return own && !json_object_get(fields->root, field) ? own : plain;
}

static void refuse_feature(Fields *fields, const char *field, const char *feature)
{
    refuse(fields, field, "gen:llm does not model %s; umsim.torch.record takes any model", feature);
}

static void refuse_unmodelled(Fields *fields)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unmodelled); i++) {
        const json_t *value = value_of(fields, unmodelled[i][0]);
        if (json_is_true(value) || json_number_value(value) != 0 || json_array_size(value) ||
            json_object_size(value) || json_string_length(value))
            refuse_feature(fields, unmodelled[i][0], unmodelled[i][1]);
    }
    if (read_count(fields, "decoder_sparse_step", 1, MOST_LAYERS) != 1)
        refuse_feature(fields, "decoder_sparse_step", "dense layers among those with experts");
}

static const char *experts_field(const Fields *fields)
{
    return value_of(fields, "num_experts")        ? "num_experts"
           : value_of(fields, "n_routed_experts") ? "n_routed_experts"
                                                  : "num_local_experts";
}

static Family read_family(Fields *fields, Trace *trace)
{
    const char *type = read_text(fields, "model_type");
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if (!g_strcmp0(type, families[i].model_type))
            return families[i];
        g_string_append_printf(known, "%s%s", i ? ", " : "", families[i].model_type);
    }
    Family plain = families[0];
    plain.traits |= HEEDS_WINDOW | (value_of(fields, experts_field(fields)) ? HAS_EXPERTS : 0);
    if (value_of(fields, "moe_intermediate_size"))
        plain.mlp_field = "moe_intermediate_size";
    if (type)
        refuse(fields, "model_type",
               "gen:llm models %s, but not '%.40s'; umsim.torch.record takes any model", known->str,
               type);
    else
        trace_warn(trace, "%s has no model_type, so its layers are taken to be Llama's",
                   fields->source);
    return plain;
}

static void read_attention(Fields *fields, const Family *family, Transformer *model)
{
    model->heads = read_count(fields, "num_attention_heads", REQUIRED, MOST_HEADS);
    model->key_heads = read_count(
        fields, "num_key_value_heads",
        default_for(fields, "num_key_value_heads", family->key_heads, model->heads), MOST_HEADS);
    if (model->heads % model->key_heads)
        refuse(fields, "num_key_value_heads",
               "%" PRIu64 " does not divide num_attention_heads, which is %" PRIu64,
               model->key_heads, model->heads);
    model->head_width =
        read_count(fields, "head_dim",
                   default_for(fields, "head_dim", family->head_width, model->width / model->heads),
                   MOST_HEADS);
    if (!model->head_width)
        refuse(fields, "num_attention_heads", "it is more than hidden_size");
    model->has_projection_bias =
        family->traits & HEEDS_ATTENTION_BIAS && read_switch(fields, "attention_bias", false);
    model->has_qkv_bias = model->has_projection_bias || family->traits & HAS_QKV_BIAS;
    model->norms_heads = family->traits & HAS_HEAD_NORMS;
}

/* A window that no sequence outgrows changes nothing. */
static void check_window(Fields *fields, const Family *family, uint64_t positions)
{
    if (!(family->traits & HEEDS_WINDOW) ||
        (family->traits & HAS_WINDOW_SWITCH && !read_switch(fields, "use_sliding_window", false)))
        return;
    uint64_t window =
        read_count(fields, "sliding_window",
                   default_for(fields, "sliding_window", family->window, 0), INT32_MAX);
    if (window && positions > window)
        refuse(fields, "sliding_window",
               "gen:llm does not model a window, and prompt + tokens, %" PRIu64
               ", is more than its %" PRIu64,
               positions, window);
}

static void read_experts(Fields *fields, const Family *family, Transformer *model)
{
    if (!(family->traits & HAS_EXPERTS)) {
        if (value_of(fields, experts_field(fields)))
            refuse(fields, experts_field(fields), "a model of type %s has no experts",
                   family->model_type);
        return;
    }
    model->experts = read_count(fields, experts_field(fields), REQUIRED, MOST_EXPERTS);
    model->experts_per_token = read_count(fields, "num_experts_per_tok", REQUIRED, model->experts);
}

static void read_opt(Fields *fields, uint64_t positions, Transformer *model)
{
    if (read_count(fields, "word_embed_proj_dim", model->width, LARGEST_WIDTH) != model->width)
        refuse_feature(fields, "word_embed_proj_dim", "embeddings narrower than hidden_size");
    if (!read_switch(fields, "do_layer_norm_before", true))
        refuse_feature(fields, "do_layer_norm_before", "norms after their layers");
    if (!read_switch(fields, "layer_norm_elementwise_affine", true))
        refuse_feature(fields, "layer_norm_elementwise_affine", "norms without weights");
    uint64_t learned = read_count(fields, "max_position_embeddings", 2048, MOST_ROWS);
    if (positions > learned)
        refuse(fields, "max_position_embeddings",
               "prompt + tokens, %" PRIu64 ", is more than the %" PRIu64 " positions of this model",
               positions, learned);
    model->learned_positions = learned + OPT_UNUSED_POSITIONS;
    model->has_qkv_bias = model->has_projection_bias = model->has_mlp_bias =
        read_switch(fields, "enable_bias", true);
    model->has_norm_bias = true;
    model->has_gate = false;
}

static uint64_t read_element_bytes(Fields *fields, Trace *trace)
{
    const char *field = value_of(fields, "dtype") ? "dtype" : "torch_dtype";
    const char *type = read_text(fields, field);
    if (!type)
        trace_warn(trace, "%s has no dtype, so its numbers are taken to have 16 bits",
                   fields->source);
    else if (!strcmp(type, "float32"))
        return 4;
    else if (strcmp(type, "float16") != 0 && strcmp(type, "bfloat16") != 0)
        refuse(fields, field, "'%.40s' is not float32, float16 or bfloat16", type);
    return 2;
}

/* GPTQ and AWQ keep a 16-bit scale and a zero point for each group. bitsandbytes keeps a float for
 * each 64 weights; or a byte, and a float for each 256 of those. */
static double read_quantised_bits(Fields *fields)
{
    const char *field = "quantization_config.quant_method", *method = read_text(fields, field);
    if (!g_strcmp0(method, "gptq") || !g_strcmp0(method, "awq")) {
        double bits = (double)read_count(fields, "quantization_config.bits", REQUIRED, 16);
        const char *group = "quantization_config.group_size";
        if (json_number_value(value_of(fields, group)) == -1)
            return bits;
        return bits + (16 + bits) / (double)read_count(fields, group, 128, LARGEST_WIDTH);
    }
    if (read_switch(fields, "quantization_config.load_in_4bit", false))
        return read_switch(fields, "quantization_config.bnb_4bit_use_double_quant", false)
                   ? 4 + (8 + 32.0 / 256) / 64
                   : 4 + 32.0 / 64;
    if (!read_switch(fields, "quantization_config.load_in_8bit", false) &&
        g_strcmp0(method, "fp8") != 0 && g_strcmp0(method, "fbgemm_fp8") != 0)
        refuse(fields, field,
               "the size of '%.40s' weights is unknown; give it in bits, as in weight_bits=4.25",
               method ? method : "");
    return 8;
}

static void read_model(Fields *fields, const ConfigRequest *request, Trace *trace,
                       Transformer *model)
{
    refuse_unmodelled(fields);
    Family family = read_family(fields, trace);
    *model = (Transformer){.has_gate = true};
    model->width = read_count(fields, "hidden_size", REQUIRED, LARGEST_WIDTH);
    model->layers = read_count(fields, "num_hidden_layers", REQUIRED, MOST_LAYERS);
    model->vocabulary = read_count(fields, "vocab_size", REQUIRED, MOST_ROWS);
    model->mlp_width = read_count(fields, family.mlp_field, REQUIRED, LARGEST_WIDTH);
    model->ties_embeddings =
        read_switch(fields, "tie_word_embeddings", family.traits & TIES_BY_DEFAULT);
    model->has_mlp_bias = family.traits & HEEDS_MLP_BIAS && read_switch(fields, "mlp_bias", false);
    read_attention(fields, &family, model);
    check_window(fields, &family, request->positions);
    read_experts(fields, &family, model);
    if (family.traits & IS_OPT)
        read_opt(fields, request->positions, model);
    model->element_bytes = read_element_bytes(fields, trace);
    model->weight_bits = model->table_bits = 8 * (double)model->element_bytes;
    if (request->weight_bits > 0)
        model->weight_bits = model->table_bits = request->weight_bits;
    else if (value_of(fields, "quantization_config"))
        model->weight_bits = read_quantised_bits(fields);
}

static json_t *load(const char *source, GError **error)
{
    json_t *config = built_in_config(source);
    if (config)
        return config;
    if (g_file_test(source, G_FILE_TEST_IS_DIR)) {
        fail_input(error, "%s is a folder; name the config.json in it", source);
    } else if (g_file_test(source, G_FILE_TEST_EXISTS)) {
        return json_read_file(source, error);
    } else {
        g_auto(GStrv) names = built_in_names();
        g_autofree char *list = g_strjoinv(", ", names);
        fail_input(error, "config: '%.200s' is neither a file nor one of %s", source, list);
    }
    return NULL;
}

bool transformer_read(const ConfigRequest *request, Trace *trace, Transformer *model,
                      GError **error)
{
    g_autoptr(json_t) config = load(request->source, error);
    if (!config)
        return false;
    if (!json_is_object(config))
        return fail_input(error, "%s:1: a config.json holds one JSON object", request->source);
    Fields fields = {request->source, config, NULL};
    read_model(&fields, request, trace, model);
    if (fields.error)
        g_propagate_error(error, fields.error);
    return !fields.error;
}
