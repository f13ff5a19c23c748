/* Tensor-level recordings, written by hand. */
#include "tests/support/census.h"
#include "tests/support/support.h"

#include <string.h>

#define HEADER "{'format': 'umsim-tensors', 'version': 1}\n"
#define END "{'end': true}\n"

/* Storages of 16 MiB have a segment each, which takes their name. */
#define STORAGE(id, name) "{'alloc': " #id ", 'bytes': 16777216, 'name': '" name "'}\n"
#define FOUR HEADER STORAGE(1, "a") STORAGE(2, "b") STORAGE(3, "c") STORAGE(4, "d")

/* The texts here have ' for ", which spares escaping them. */
static char *write_recording(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return scratch_write("recording.umt", json);
}

static Trace *open_recording(const char *text)
{
    g_autofree char *path = write_recording(text);
    return open_trace(path);
}

#define OP(name, in, out, rest)                                                                    \
    "{'op': 'aten." name "', 'in': {" in "}, 'out': [" out "]" rest "}\n"
#define T(id, shape, strides) "[" #id ", 0, 4, [" shape "], [" strides "]]"
#define ARG(name, id, shape, strides) "'" name "': [" T(id, shape, strides) "]"
#define HEADS(heads, positions) "2, " #heads ", " #positions ", 64", "65536, 8192, 64, 1"
#define HEAD_ARG(name, id, ...) ARG(name, id, __VA_ARGS__)
#define HEAD_T(id, ...) T(id, __VA_ARGS__)

/* The bytes of a, b, c and d that a call's first kernel reads, and then those that it writes. */
static const struct {
    const char *line;
    uint64_t read[4], written[4];
} calls[] = {
    /* A bias that is broadcast, and a transposed matrix. */
    {OP("addmm.default",
        ARG("self", 1, "200", "1") "," ARG("mat1", 2, "70, 96",
                                           "96, 1") "," ARG("mat2", 3, "96, 200", "1, 96"),
        T(4, "70, 200", "200, 1"), ""),
     {800, 26880, 76800, 0},
     {0, 0, 0, 56000}},
    /* A slice of columns. */
    {OP("relu_.default", ARG("self", 1, "100, 16", "1024, 1"), T(1, "100, 16", "1024, 1"),
        ", 'writes': ['self']"),
     {6400},
     {6400}},
    {OP("zeros_like.default", ARG("self", 1, "800", "1"), T(2, "800", "1"), ""), {0}, {0, 3200}},
    {OP("embedding.default",
        ARG("weight", 1, "16384, 256", "256, 1") "," ARG("indices", 2, "8", "1"),
        T(3, "8, 256", "256, 1"), ""),
     {8192, 32},
     {0, 0, 8192}},
    {OP("index_copy_.default",
        ARG("self", 1, "4096, 256", "256, 1") "," ARG("source", 2, "3, 256", "256, 1"),
        T(1, "4096, 256", "256, 1"), ", 'writes': ['self']"),
     {0, 3072},
     {3072}},
    {OP("native_batch_norm.default",
        ARG("input", 1, "2, 8, 64", "512, 64, 1") "," ARG("running_mean", 2, "8", "1"),
        T(3, "2, 8, 64", "512, 64, 1"), ", 'args': {'training': true}"),
     {4096, 32},
     {0, 32, 4096}},
    {OP("convolution.default",
        ARG("input", 1, "2, 8, 16, 16", "2048, 256, 16, 1") "," ARG("weight", 2, "32, 4, 3, 3",
                                                                    "36, 9, 3, 1"),
        T(3, "2, 32, 8, 8", "2048, 64, 8, 1"), ", 'args': {'groups': 2}"),
     {16384, 4608},
     {0, 0, 16384}},
    {OP("convolution_backward.default",
        ARG("grad_output", 1, "2, 32, 8", "256, 8, 1") "," ARG(
            "input", 2, "2, 8, 16", "128, 16, 1") "," ARG("weight", 3, "32, 8, 3", "24, 3, 1"),
        T(4, "32, 8, 3", "24, 3, 1"), ", 'args': {'output_mask': [false, true, false]}"),
     {2048, 1024},
     {0, 0, 0, 3072}},
    /* Four query heads share each key head. */
    {OP("_scaled_dot_product_flash_attention_for_cpu.default",
        HEAD_ARG("query", 1, HEADS(8, 1)) "," HEAD_ARG("key", 2, HEADS(2, 100)) "," HEAD_ARG(
            "value", 3, HEADS(2, 100)),
        HEAD_T(4, HEADS(8, 1)), ""),
     {4096, 102400, 102400},
     {0, 0, 0, 4096}},
    /* One row goes to one of 16 experts. */
    {OP("_grouped_mm.default",
        ARG("self", 1, "1, 64", "64, 1") "," ARG("mat2", 2, "16, 64, 128", "8192, 128, 1"),
        T(3, "1, 128", "128, 1"), ""),
     {256, 32768},
     {0, 0, 512}},
};

START_TEST(an_operator_touches_what_it_computes_with)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    g_autofree char *text = g_strconcat(FOUR, calls[_i].line, END, NULL);
    g_autoptr(Trace) trace = open_recording(text);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    ck_assert_uint_eq(kernels->len, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        ck_assert_uint_eq(touched_bytes(trace, kernels->pdata[0], OP_READ, names[i]),
                          calls[_i].read[i]);
        ck_assert_uint_eq(touched_bytes(trace, kernels->pdata[0], OP_WRITE, names[i]),
                          calls[_i].written[i]);
    }
}

#define FROM_HOST(id, bytes) "{'alloc': " #id ", 'bytes': " #bytes ", 'host': true}\n"

START_TEST(freed_neighbours_merge_and_are_reused)
{
    g_autoptr(Trace) trace = open_recording(HEADER FROM_HOST(1, 100) FROM_HOST(2, 600) FROM_HOST(
        3, 8) FROM_HOST(4, 1048577) "{'free': 1}\n{'free': 2}\n" FROM_HOST(5, 1500) END);
    g_autoptr(GArray) segments = ranges_of(trace, ITEM_ALLOC), writes = ranges_of(trace, ITEM_HOST);
    ck_assert_uint_eq(segments->len, 2);
    ck_assert_uint_eq(range_at(segments, 0).bytes, 2 * MIB);
    ck_assert_uint_eq(range_at(segments, 1).bytes, 20 * MIB);
    ck_assert_uint_eq(range_at(writes, 2).address, range_at(segments, 0).address + 1536);
    ck_assert_uint_eq(range_at(writes, 4).address, range_at(segments, 0).address);
}

/* Each of three tensors has 128 chunks, and a launch takes 320. */
START_TEST(a_long_list_of_tensors_takes_several_launches)
{
#define WHOLE(id) "[" #id ", 0, 2, [8388608], [1]]"
    g_autoptr(Trace) trace = open_recording(
        FOUR OP("_foreach_mul_.Scalar", "'self': [" WHOLE(1) "," WHOLE(2) "," WHOLE(3) "]", "",
                ", 'writes': ['self']") END);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    ck_assert_uint_eq(kernels->len, 2);
    ck_assert_uint_eq(touched_bytes(trace, kernels->pdata[0], OP_WRITE, "b"), 16 * MIB);
    ck_assert_uint_eq(touched_bytes(trace, kernels->pdata[1], OP_READ, "b"), 0);
    ck_assert_uint_eq(touched_bytes(trace, kernels->pdata[1], OP_READ, "c"), 16 * MIB);
}

#define NEGATE(tensor) FOUR OP("neg.default", "'self': [" tensor "]", T(2, "1", "1"), "") END

static const char *const refusals[][2] = {
    {FOUR, ":5: the recording is cut short"},
    {FOUR END "{'free': 1}\n", ":7: the recording goes on after its end"},
    {"{'format': 'umsim-tensors', 'version': 2}\n", ":1: this recording has version 2"},
    {FOUR "{'free': 1\n", ":6: this is not JSON"},
    {FOUR "{'free': 9}\n", ":6: storage 9 is not allocated"},
    {FOUR STORAGE(1, "again"), ":6: storage 1 is allocated already"},
    {FOUR "{'alloc': 5, 'bytes': -1}\n", ":6: bytes must be a whole number"},
    {FOUR "{'alloc': 5, 'bytes': 9000000000000000000}\n", "larger than the limit"},
    {FOUR OP("neg_.default", ARG("self", 1, "1", "1"), "", ", 'writes': ['Self']"), "names from"},
    {FOUR "[]\n", ":6: a line is an alloc"},
    {NEGATE(T(1, "4194305", "1")), ":6: a tensor reaches past the 16777216 bytes of storage 1"},
    {NEGATE(T(1, "3", "9223372036854775807")), "reaches past"},
    {NEGATE(T(1, "4294967296, 4294967296", "0, 0")), "at most 2^44 elements"},
    {NEGATE(T(1, "3", "")), ":6: a tensor is ["},
};

START_TEST(a_bad_line_is_located)
{
    g_autofree char *path = write_recording(refusals[_i][0]);
    g_autofree char *message = refusal_of_trace(path);
    assert_contains(message, refusals[_i][1]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_operator_touches_what_it_computes_with, 0, G_N_ELEMENTS(calls));
    tcase_add_test(tests, a_long_list_of_tensors_takes_several_launches);
    tcase_add_test(tests, freed_neighbours_merge_and_are_reused);
    tcase_add_loop_test(tests, a_bad_line_is_located, 0, G_N_ELEMENTS(refusals));
}
