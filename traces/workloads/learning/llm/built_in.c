#include "traces/workloads/learning/llm/built_in.h"

#include <string.h>

typedef struct {
    const char *name, *type;
    int layers, width, mlp_width, heads, key_heads, vocabulary;
    const char *other_fields;
} Model;

/* From the config.json of each on huggingface.co. All have 16-bit weights. */
static const Model models[] = {
    {"llama2-7b", "llama", 32, 4096, 11008, 32, 32, 32000, "{}"},
    {"llama2-13b", "llama", 40, 5120, 13824, 40, 40, 32000, "{}"},
    {"llama2-70b", "llama", 80, 8192, 28672, 64, 8, 32000, "{}"},
    {"llama3-8b", "llama", 32, 4096, 14336, 32, 8, 128256, "{}"},
    {"llama3-70b", "llama", 80, 8192, 28672, 64, 8, 128256, "{}"},
    {"llama3.1-405b", "llama", 126, 16384, 53248, 128, 8, 128256, "{}"},
    {"llama3.2-1b", "llama", 16, 2048, 8192, 32, 8, 128256, "{\"tie_word_embeddings\": true}"},
    {"mistral-7b", "mistral", 32, 4096, 14336, 32, 8, 32000, "{\"sliding_window\": null}"},
    {"mixtral-8x7b", "mixtral", 32, 4096, 14336, 32, 8, 32000,
     "{\"num_local_experts\": 8, \"num_experts_per_tok\": 2}"},
    {"opt-125m", "opt", 12, 768, 3072, 12, 12, 50272, "{}"},
    {"opt-30b", "opt", 48, 7168, 28672, 56, 56, 50272, "{}"},
    {"qwen2-7b", "qwen2", 28, 3584, 18944, 28, 4, 152064, "{}"},
    {"qwen3-8b", "qwen3", 36, 4096, 12288, 32, 8, 151936, "{}"},
    {"qwen3-30b-a3b", "qwen3_moe", 48, 2048, 6144, 32, 4, 151936,
     "{\"head_dim\": 128, \"moe_intermediate_size\": 768, \"num_experts\": 128, "
     "\"num_experts_per_tok\": 8}"},
};

json_t *built_in_config(const char *name)
{
    for (const Model *model = models; model < models + G_N_ELEMENTS(models); model++) {
        if (g_ascii_strcasecmp(name, model->name) != 0)
            continue;
        json_t *config =
            json_pack("{s:s, s:i, s:i, s:i, s:i, s:i, s:i, s:s}", "model_type", model->type,
                      "num_hidden_layers", model->layers, "hidden_size", model->width,
                      strcmp(model->type, "opt") ? "intermediate_size" : "ffn_dim",
                      model->mlp_width, "num_attention_heads", model->heads, "num_key_value_heads",
                      model->key_heads, "vocab_size", model->vocabulary, "dtype", "float16");
        json_object_update_new(config, json_loads(model->other_fields, 0, NULL));
        return config;
    }
    return NULL;
}

GStrv built_in_names(void)
{
    GStrv names = g_new0(char *, G_N_ELEMENTS(models) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        names[i] = g_strdup(models[i].name);
    return names;
}
