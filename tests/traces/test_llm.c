/* gen:llm: its sizes against published ones, and its accesses against hand calculation. */
#include "tests/support/census.h"
#include "tests/support/replays.h"
#include "traces/trace_file.h"

#include <string.h>

#define SHAPE                                                                                      \
    "\"hidden_size\": 512, \"intermediate_size\": 1024, \"num_hidden_layers\": 2,\n"               \
    "\"num_attention_heads\": 8, \"num_key_value_heads\": 4, \"vocab_size\": 1000"
#define LLAMA "{\"model_type\": \"llama\", \"torch_dtype\": \"bfloat16\",\n" SHAPE
#define MIXTRAL                                                                                    \
    "{\"model_type\": \"mixtral\", \"dtype\": \"float16\", \"num_local_experts\": 8,\n"            \
    "\"num_experts_per_tok\": 2, " SHAPE

/* Of that shape, in 16 bits. A position has a key and a value of 64 numbers in each of 4 heads. */
enum { UP_BYTES = 2 * 1024 * 512 * 2, NORM_BYTES = 512 * 2, POSITION_BYTES = 2 * 4 * 64 * 2 };

static char *source_of(const char *config, const char *parameters)
{
    g_autofree char *path = scratch_write("config.json", config);
    return g_strdup_printf("gen:llm,config=%s,%s", path, parameters);
}

static Trace *generate(const char *config, const char *parameters)
{
    g_autofree char *source = source_of(config, parameters);
    return open_trace(source);
}

static uint64_t fact(const Trace *trace, const char *key)
{
    return g_ascii_strtoull(trace_meta(trace, key), NULL, 10);
}

static uint64_t bytes_of(const Trace *trace, const char *kernel, guint nth, OpKind kind,
                         const char *allocation)
{
    g_autoptr(GPtrArray) kernels = kernels_named(trace, kernel);
    ck_assert_uint_gt(kernels->len, nth);
    return touched_bytes(trace, kernels->pdata[nth], kind, allocation);
}

/* As num_parameters() of transformers 5.17 gives them. */
static const struct {
    const char *name;
    uint64_t parameters;
} published[] = {
    {"llama2-7b", 6738415616},       {"llama2-13b", 13015864320},    {"llama2-70b", 68976648192},
    {"llama3-8b", 8030261248},       {"llama3-70b", 70553706496},    {"llama3.2-1b", 1235814400},
    {"llama3.1-405b", 405853388800}, {"mistral-7b", 7241732096},     {"mixtral-8x7b", 46702792704},
    {"opt-125m", 125239296},         {"opt-30b", 29974540288},       {"qwen2-7b", 7615616512},
    {"qwen3-8b", 8190735360},        {"qwen3-30b-a3b", 30532122624},
};

START_TEST(parameter_counts_are_the_published_ones)
{
    g_autofree char *source = g_strdup_printf("gen:llm,config=%s,tokens=0", published[_i].name);
    g_autoptr(Trace) trace = open_trace(source);
    ck_assert_uint_eq(fact(trace, "parameters"), published[_i].parameters);
    ck_assert_double_eq_tol((double)fact(trace, "weight_bytes"),
                            2 * (double)published[_i].parameters, 1e5);
}

START_TEST(the_cache_has_320_kib_for_each_token_of_llama3_70b)
{
    g_autoptr(Trace) whole = open_trace("gen:llm,config=llama3-70b,prompt=4095,tokens=1");
    g_autoptr(Trace) narrow =
        open_trace("gen:llm,config=llama3-70b,prompt=4095,tokens=1,cache_bits=8,batch=3");
    ck_assert_uint_eq(fact(whole, "cache_bytes"), 4096 * (320 * KIB));
    ck_assert_uint_eq(fact(narrow, "cache_bytes"), 3 * (4096 * (160 * KIB)));
}

START_TEST(a_token_reads_each_weight_once_and_the_cache_so_far)
{
    g_autoptr(Trace) trace = generate(LLAMA "}", "prefill=off,prompt=40,tokens=2,batch=3");
    AddressRange weights = allocation_named(trace, "weights.1");
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    uint64_t touches = 0;
    for (guint i = 0; i < kernels->len; i++) {
        g_autoptr(GArray) own = sector_touches(kernels->pdata[i], OP_READ, weights);
        for (guint sector = 0; sector < own->len; sector++)
            touches += touches_at(own, sector);
    }
    ck_assert_uint_eq(touches * SECTOR_BYTES, 2 * weights.bytes);
    ck_assert_uint_eq(bytes_of(trace, "attention", 0, OP_READ, "cache.0"), 3 * 41 * POSITION_BYTES);
    ck_assert_uint_eq(bytes_of(trace, "attention", 2, OP_READ, "cache.0"), 3 * 42 * POSITION_BYTES);
    ck_assert_uint_eq(bytes_of(trace, "append", 2, OP_WRITE, "cache.0"), 3 * POSITION_BYTES);
    ck_assert_uint_le(bytes_of(trace, "embedding", 0, OP_READ, "embedding"), 3 * NORM_BYTES);
}

/* GPTQ adds a 16-bit scale and a 4-bit zero to each 128 weights. */
START_TEST(precision_sizes_the_weights)
{
    g_autoptr(Trace) asked = generate(LLAMA "}", "weight_bits=4");
    g_autoptr(Trace) gptq = generate(LLAMA ", \"quantization_config\": {\"quant_method\": \"gptq\","
                                           "\"bits\": 4, \"group_size\": 128}}",
                                     "tokens=1");
    ck_assert_uint_eq(bytes_of(asked, "mlp_up", 0, OP_READ, "weights.0"), UP_BYTES / 4);
    ck_assert_uint_eq(bytes_of(gptq, "mlp_up", 0, OP_READ, "weights.0"), 2048 * (256 + 10));
}

START_TEST(a_token_reads_only_its_experts_and_a_prompt_reads_all)
{
    g_autoptr(Trace) trace = generate(MIXTRAL "}", "prompt=64,tokens=1");
    ck_assert_uint_eq(bytes_of(trace, "mlp_up", 0, OP_READ, "weights.0"), 8 * UP_BYTES);
    ck_assert_uint_eq(bytes_of(trace, "mlp_up", 2, OP_READ, "weights.0"), 2 * UP_BYTES);
    g_autoptr(Trace) real = open_trace("gen:llm,config=mixtral-8x7b,tokens=0");
    ck_assert_uint_eq(fact(real, "active_parameters"), 12879925248);
}

/* Two ranks exchange a hidden state in each direction, for the embedding and twice in a layer. Two
 * stages hand one on, with its residual. */
START_TEST(only_activations_cross_between_gpus)
{
    const char *common = "memory=device,prefill=off,tokens=1,gpus=2";
    g_autofree char *ranks = source_of(LLAMA "}", common);
    g_autofree char *stages = g_strconcat(ranks, ",stages=2", NULL);
    g_autoptr(json_t) by_tensor = RUN(.trace = ranks, .system = "dgx-h100");
    g_autoptr(json_t) by_layer = RUN(.trace = stages, .system = "dgx-h100");
    ck_assert_int_eq(remote_bytes(by_tensor, "gpu0", "gpu1"), 5 * NORM_BYTES);
    ck_assert_int_eq(remote_bytes(by_layer, "gpu0", "gpu1"), 2 * NORM_BYTES);
    g_autoptr(Trace) trace = open_trace(ranks);
    ck_assert_uint_eq(bytes_of(trace, "mlp_up", 1, OP_READ, "weights.0.gpu1"), UP_BYTES / 2);
}

/* A layer of 4.5 MiB takes 295 us at 16 GB/s, and its kernels some 100 us. */
START_TEST(a_second_buffer_hides_the_kernels_behind_the_copies)
{
    double token_us[3];
    for (int buffers = 1; buffers <= 2; buffers++) {
        g_autofree char *parameters = g_strdup_printf("prefill=off,tokens=4,buffers=%d", buffers);
        g_autofree char *source = source_of(LLAMA "}", parameters);
        g_autoptr(json_t) result = RUN(.trace = source);
        token_us[buffers] = (json_number_at(result, "kernels.89.start_ns") -
                             json_number_at(result, "kernels.67.start_ns")) /
                            1000;
    }
    ck_assert_double_eq_tol(token_us[2], 2 * 295, 10);
    ck_assert_double_gt(token_us[1], 2 * (295 + 36));
}

/* A layer of Llama-3-8B takes 2 x 218.1 million x 1024 operations in its products: 0.6 ms at 750
 * TFLOP/s. An A100 is 42% as fast on each of its fewer SMs. */
START_TEST(a_prefill_is_bound_by_the_tensor_cores)
{
    const char *source = "gen:llm,config=llama3-8b,layers=1,vocabulary=64,memory=device,"
                         "prompt=1024,tokens=0";
    const char *fidelity = _i ? "run.fidelity=fast" : "";
    g_autoptr(json_t) hopper = RUN(.trace = source, .system = "dgx-h100", .set = fidelity);
    g_autoptr(json_t) ampere = RUN(.trace = source, .system = "dgx-a100", .set = fidelity);
    double hopper_ms = json_number_at(hopper, "kernel_time_ns") / 1e6;
    ck_assert_msg(hopper_ms > 0.6 && hopper_ms < 1, "%g", hopper_ms);
    ck_assert_double_gt(json_number_at(ampere, "kernel_time_ns") / 1e6, 0.6 / 0.42 * 132 / 108);
}

static const char *const odd_deployments[] = {
    "prompt=1,tokens=1",
    "prompt=131,batch=3,chunk=50,tokens=1,weight_bits=2.953,cache_bits=5",
    "gpus=8,stages=2,batch=5,microbatches=3,prompt=70,tokens=1,buffers=2,device_layers=1",
    "gpus=8,prompt=300,tokens=0,memory=pinned,advised=on",
    "slices=4,vocabulary=1,cta_rows=1,warmup=2,prompt=3,tokens=1",
};

START_TEST(every_access_is_allocated_and_a_saved_copy_is_the_same)
{
    g_autofree char *source = source_of(_i % 2 ? MIXTRAL "}" : LLAMA "}", odd_deployments[_i / 2]);
    g_autofree char *path = scratch_path("saved.umt");
    g_autoptr(Trace) trace = open_trace(source);
    ck_assert(trace_save(trace, path, NULL));
    Census generated = census_of(source), saved = census_of(path);
    ck_assert_uint_gt(generated.accesses, 0);
    ck_assert_uint_eq(generated.sector_bytes, saved.sector_bytes);
}

static const char *const refusals[][3] = {
    {LLAMA ",\n\"kv_lora_rank\": 512}", "tokens=1", "config.json:4: kv_lora_rank: "},
    {MIXTRAL ", \"n_shared_experts\": 1}", "tokens=1", "n_shared_experts: "},
    {MIXTRAL ", \"first_k_dense_replace\": 3}", "tokens=1", "first_k_dense_replace: "},
    {MIXTRAL ", \"mlp_only_layers\": [0]}", "tokens=1", "mlp_only_layers: "},
    {MIXTRAL ", \"sliding_window\": 64}", "prompt=64,tokens=1", "sliding_window: "},
    {"{\"model_type\": \"gpt2\", \"n_embd\": 768}", "tokens=1", "config.json:1: n_embd: "},
    {"{\"model_type\": \"mamba\", " SHAPE "}", "tokens=1", "model_type: "},
    {"{\"model_type\": \"llama\"}", "tokens=1", "hidden_size: it is missing"},
    {LLAMA ", \"quantization_config\": {\"quant_method\": \"hqq\"}}", "tokens=1", "weight_bits="},
    {LLAMA, "tokens=1", "config.json:3: "},
    {LLAMA "}", "gpus=3", "cannot share 8 attention heads"},
    {LLAMA "}", "gpus=4,stages=4", "only 2 layers"},
    {LLAMA "}", "tokens=1000000", "launches are more than the limit"},
    {LLAMA "}", "batch=65536,prompt=16777216", "larger than the limit"},
    {LLAMA "}", "config=llama3-71b", "neither a file nor one of"},
};

START_TEST(what_cannot_be_modelled_is_refused_by_its_field)
{
    g_autofree char *source = source_of(refusals[_i][0], refusals[_i][1]);
    g_autofree char *message = refusal_of_trace(source);
    assert_contains(message, refusals[_i][2]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, parameter_counts_are_the_published_ones, 0, G_N_ELEMENTS(published));
    tcase_add_test(tests, the_cache_has_320_kib_for_each_token_of_llama3_70b);
    tcase_add_test(tests, a_token_reads_each_weight_once_and_the_cache_so_far);
    tcase_add_test(tests, precision_sizes_the_weights);
    tcase_add_test(tests, a_token_reads_only_its_experts_and_a_prompt_reads_all);
    tcase_add_test(tests, only_activations_cross_between_gpus);
    tcase_add_test(tests, a_second_buffer_hides_the_kernels_behind_the_copies);
    tcase_add_loop_test(tests, a_prefill_is_bound_by_the_tensor_cores, 0, 2);
    tcase_add_loop_test(tests, every_access_is_allocated_and_a_saved_copy_is_the_same, 0,
                        2 * G_N_ELEMENTS(odd_deployments));
    tcase_add_loop_test(tests, what_cannot_be_modelled_is_refused_by_its_field, 0,
                        G_N_ELEMENTS(refusals));
}
