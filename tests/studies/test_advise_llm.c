/* `umsim advise gen:llm`, against hand calculation and against replays of the whole model. */
#include "tests/support/studies.h"

#include <math.h>
#include <string.h>

/* A layer has 4 x 1024 x 1024 + 3 x 1024 x 1536 weights of 2 bytes, which is 17 MiB. */
#define MODEL "gen:llm,config=model.json,prompt=32,tokens=4"
#define SCARCE "--set gpu.memory=170MiB"
enum { LAYERS = 12, LAYER_BYTES = 17 << 20 };

static void write_model(void)
{
    write_file("model.json", "{\"model_type\": \"llama\", \"dtype\": \"float16\", \"hidden_size\": "
                             "1024, \"intermediate_size\": 1536, \"num_hidden_layers\": 12, "
                             "\"num_attention_heads\": 8, \"vocab_size\": 512}");
}

static const json_t *method_of(const json_t *machine, const char *name)
{
    const json_t *rows = json_at(machine, "methods");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!strcmp(json_text_at(json_array_get(rows, i), "method"), name))
            return json_array_get(rows, i);
    ck_abort_msg("there is no method %s", name);
    return NULL;
}

/* From the last sampling launch but one to the last. */
static double last_token_ns(const char *trace, const char *options)
{
    g_autoptr(json_t) result = shell_json("umsim run %s,prefill=off %s --json -", trace, options);
    const json_t *kernels = json_at(result, "kernels");
    double before_ns = 0, last_ns = 0;
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        if (strcmp(json_text_at(json_array_get(kernels, i), "name"), "sample") != 0)
            continue;
        before_ns = last_ns;
        last_ns = json_number_at(json_array_get(kernels, i), "start_ns");
    }
    return last_ns - before_ns;
}

static const char *const deployments[][2] = {
    {"", "--system dgx-a100 " SCARCE},
    {",gpus=2", "--system gh200-4 --set gpu.memory=110MiB"},
};

START_TEST(each_figure_is_near_that_of_the_whole_model)
{
    static const char *const names[] = {"managed", "hinted", "pinned", "offload"};
    write_model();
    g_autoptr(json_t) advice =
        shell_json("umsim advise " MODEL "%s %s --json -", deployments[_i][0], deployments[_i][1]);
    ck_assert(json_is_false(json_at(advice, "fits")));
    assert_contains(json_text_at(method_of(advice, "device"), "problem"), "does not fit");
    for (size_t i = (size_t)_i; i < G_N_ELEMENTS(names); i++) {
        const json_t *method = method_of(advice, names[i]);
        double ratio = json_number_at(method, "token_ns") /
                       last_token_ns(json_text_at(method, "trace"), deployments[_i][1]);
        ck_assert_msg(fabs(ratio - 1) < (i ? 0.05 : 0.3), "%s: %g", names[i], ratio);
    }
}

/* 31/32 of 170 MiB, less 32 for the cache, tables and activations, holds 7 layers of 18, or two
 * buffers and 5. The others cross a link of 16 GB/s. */
START_TEST(offload_is_bound_by_the_link)
{
    write_model();
    g_autofree char *round = source_path("tests/data/round.ini");
    g_autoptr(json_t) advice = shell_json(
        "umsim advise " MODEL ",batch=2,prefill=off --system %s " SCARCE " --json -", round);
    const json_t *offload = method_of(advice, "offload");
    ck_assert_double_eq(json_number_at(method_of(advice, "pinned"), "gpu_layers"), 7);
    ck_assert_double_eq(json_number_at(offload, "gpu_layers"), 5);
    double expected = 2 * 16e9 / ((LAYERS - 5) * (double)LAYER_BYTES);
    ck_assert_double_eq_tol(json_number_at(offload, "tokens_per_second"), expected, expected / 50);
    ck_assert(json_is_null(json_at(offload, "first_token_ns")));
    assert_contains(json_text_at(offload, "cuda"), "* 5 / 12");
}

START_TEST(each_machine_gets_its_answer)
{
    write_model();
    write_file("small.ini",
               "[preset]\ninclude = t4\n[gpu]\nmemory = 170MiB\n[host]\nmemory = 160MiB\n");
    g_autofree char *text =
        shell_output("umsim advise " MODEL " --system small.ini,gb200 --json advice.json");
    g_autoptr(json_t) advice = shell_json("cat advice.json");
    const json_t *small = json_at(advice, "machines.0"), *large = json_at(advice, "machines.1");
    assert_contains(json_text_at(method_of(small, "managed"), "problem"), "host memory");
    ck_assert(json_number_at(method_of(small, "pinned"), "trust.token.factor") > 1);
    ck_assert_str_eq(json_text_at(large, "best"), "device");
    ck_assert_double_eq_tol(json_number_at(method_of(large, "managed"), "first_token_ns") /
                                json_number_at(method_of(large, "device"), "first_token_ns"),
                            1, 0.1);
    assert_contains(text, "small.ini: it does not fit.");
    assert_contains(text, "gb200: it fits.");
    assert_contains(text, "cudaMalloc(");
}

START_TEST(another_experiment_is_not_run_in_silence)
{
    write_model();
    assert_prints(2, "give the generator gpus=N", "umsim advise " MODEL " --gpus 2");
    assert_prints(2, "leave out --warmup", "umsim advise " MODEL " --warmup 1");
    assert_prints(2, "gh201", "umsim advise " MODEL " --system gh200,gh201");
    assert_prints(0, "activations alone do not fit",
                  "umsim advise " MODEL ",batch=4096,prompt=4096 --system t4");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_figure_is_near_that_of_the_whole_model, 0,
                        G_N_ELEMENTS(deployments));
    tcase_add_test(tests, offload_is_bound_by_the_link);
    tcase_add_test(tests, each_machine_gets_its_answer);
    tcase_add_test(tests, another_experiment_is_not_run_in_silence);
}
