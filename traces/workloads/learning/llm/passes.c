#include "traces/workloads/learning/llm/passes.h"

#include "sim/random.h"
#include "traces/tensors/kernels/access_batch.h"
#include "traces/tensors/kernels/attention.h"
#include "traces/tensors/kernels/product.h"
#include "traces/tensors/kernels/streaming.h"

/* An estimate of where reading every rank's whole buffer stops being the quicker all-reduce. */
#define LARGEST_ONE_STEP_SUM_BYTES (256 * KIB)

/* One GPU's part in a pass. */
typedef struct {
    const Server *server;
    const Layout *layout;
    const Deployment *deployment;
    const Transformer *shard;
    const Pass *pass;
    uint64_t stage, rank, tokens;
    const GpuLayout *gpu;
} Worker;

static Worker worker_at(const Server *server, const Pass *pass, uint64_t stage, uint64_t rank)
{
    const Deployment *deployment = &server->layout->deployment;
    return (Worker){server,
                    server->layout,
                    deployment,
                    &deployment->shard,
                    pass,
                    stage,
                    rank,
                    pass->sequences * pass->positions,
                    &server->layout->gpus[stage * deployment->ranks + rank]};
}

static Queue queue_of(const Worker *worker)
{
    return (Queue){gpu_of(worker->deployment, worker->stage, worker->rank), 0};
}

static void launch(const Worker *worker, TraceItem kernel)
{
    program_enqueue(worker->server->program, queue_of(worker), kernel);
}

static void launch_stream(const Worker *worker, const char *name, const StreamOperand *operands,
                          size_t count)
{
    launch(worker, streaming_kernel(worker->server->kernels, name, operands, count, 0));
}

#define STREAM(worker, name, ...)                                                                  \
    launch_stream(worker, name, (StreamOperand[]){__VA_ARGS__},                                    \
                  sizeof((StreamOperand[]){__VA_ARGS__}) / sizeof(StreamOperand))

/* An activation with this many numbers for each token of the pass. */
static Extent activation(const Worker *worker, uint64_t address, uint64_t numbers)
{
    return extent_of_range(address, worker->tokens * numbers * worker->shard->element_bytes);
}

/* A slice of the model gets its share of this work too. */
static Extent hidden_state(const Worker *worker, uint64_t address)
{
    return activation(worker, address, divide_up(worker->shard->width, worker->deployment->slices));
}

static uint64_t weights_of(const Worker *worker, uint64_t layer)
{
    return offloader_weights(worker->server->offloader, worker->stage, worker->rank, layer);
}

/* Each rank draws the same. */
static uint64_t draw_seed(const Worker *worker, uint64_t layer)
{
    const Pass *pass = worker->pass;
    return hash_mix(hash_mix(hash_mix(worker->server->seed) + pass->first_position) +
                    pass->first_sequence) +
           layer;
}

static Product dense_product(const Worker *worker, uint64_t rows, MatrixShape shape,
                             uint64_t weights, uint64_t row_bytes, uint64_t in, uint64_t out)
{
    uint64_t element_bytes = worker->shard->element_bytes;
    return (Product){
        rows,
        shape.outputs,
        shape.inputs,
        1,
        .left = matrix_of_rows(in, rows, shape.inputs, shape.inputs * element_bytes),
        .right = matrix_transposed(matrix_of_rows(weights, shape.outputs, shape.inputs, row_bytes)),
        .result = matrix_of_rows(out, rows, shape.outputs, shape.outputs * element_bytes),
        .thin_tile_columns = worker->server->cta_rows};
}

static void add_linear(const Worker *worker, const char *name, uint64_t layer, LayerMatrix matrix,
                       uint64_t in, uint64_t out)
{
    const Transformer *shard = worker->shard;
    MatrixShape shape = transformer_matrix(shard, matrix);
    const MatrixPlace *place = &worker->layout->layer.matrices[matrix];
    bool is_routed = shard->experts && matrix >= MATRIX_UP;
    uint64_t rows = worker->tokens * (is_routed ? shard->experts_per_token : 1);
    Product product = dense_product(worker, rows, shape, weights_of(worker, layer) + place->offset,
                                    place->row_bytes, in, out);
    if (shape.has_bias)
        product.addend = (Matrix){
            weights_of(worker, layer) + place->bias_offset, shard->element_bytes, axis_of(rows, 0),
            axis_of(shape.outputs, shard->element_bytes), shape.outputs * shard->element_bytes};
    if (is_routed) {
        product.batches = experts_in_use(shard->experts, shard->experts_per_token, worker->tokens);
        product.experts = shard->experts;
        product.expert_seed = draw_seed(worker, layer);
        product.right.batch_stride_bytes = shape.outputs * place->row_bytes;
    }
    launch(worker, product_kernel(worker->server->kernels, name, &product, worker->server->rate));
}

/* Adds the last block's result to the residual, and normalises that. */
static void add_norm(const Worker *worker, uint64_t weights)
{
    const GpuLayout *gpu = worker->gpu;
    STREAM(worker, "norm", stream_read(hidden_state(worker, gpu->summed)),
           stream_read(hidden_state(worker, gpu->residual)),
           stream_read(extent_of_range(weights, worker->layout->norm_bytes)),
           stream_write(hidden_state(worker, gpu->residual)),
           stream_write(hidden_state(worker, gpu->normed)));
}

/* The keys (0) or the values (1) of the pass's sequences. */
static HeadVectors cached_vectors(const Worker *worker, uint64_t layer, uint64_t half)
{
    const Deployment *deployment = worker->deployment;
    uint64_t head_bytes = deployment->positions * deployment->cached_vector_bytes;
    uint64_t sequence_bytes = worker->shard->key_heads * head_bytes;
    return (HeadVectors){worker->layout->caches[layer * deployment->ranks + worker->rank] +
                             (half * deployment->sequences + worker->pass->first_sequence) *
                                 sequence_bytes,
                         deployment->cached_vector_bytes, sequence_bytes, head_bytes,
                         deployment->cached_vector_bytes};
}

static StreamOperand cache_append(const Worker *worker, uint64_t layer, uint64_t half)
{
    const Pass *pass = worker->pass;
    HeadVectors vectors = cached_vectors(worker, layer, half);
    return stream_write(
        extent_of_rows(vectors.address + pass->first_position * vectors.vector_bytes,
                       pass->positions * vectors.vector_bytes,
                       pass->sequences * worker->shard->key_heads, vectors.head_stride_bytes));
}

/* The query heads that lead an activation's rows of `row_width`. */
static HeadVectors head_vectors(const Worker *worker, uint64_t address, uint64_t row_width)
{
    uint64_t head_bytes = worker->shard->head_width * worker->shard->element_bytes;
    uint64_t row_bytes = row_width * worker->shard->element_bytes;
    return (HeadVectors){address, head_bytes, worker->pass->positions * row_bytes, head_bytes,
                         row_bytes};
}

static void add_attention_block(const Worker *worker, uint64_t layer)
{
    const Transformer *shard = worker->shard;
    const GpuLayout *gpu = worker->gpu;
    const Pass *pass = worker->pass;
    const LayerLayout *offsets = &worker->layout->layer;
    uint64_t qkv_width = transformer_matrix(shard, MATRIX_QKV).outputs;
    add_norm(worker, weights_of(worker, layer) + offsets->attention_norm);
    add_linear(worker, "qkv", layer, MATRIX_QKV, gpu->normed, gpu->qkv);
    STREAM(worker, "append", stream_read(activation(worker, gpu->qkv, qkv_width)),
           stream_read(extent_of_range(weights_of(worker, layer) + offsets->head_norms,
                                       offsets->mlp_norm - offsets->head_norms)),
           stream_write(activation(worker, gpu->qkv, shard->learned_positions ? 0 : qkv_width)),
           cache_append(worker, layer, 0), cache_append(worker, layer, 1));
    Attention attention = {
        pass->sequences,
        shard->heads,
        shard->key_heads,
        pass->positions,
        pass->first_position + pass->positions,
        shard->head_width,
        .is_causal = true,
        .query = head_vectors(worker, gpu->qkv, qkv_width),
        .key = cached_vectors(worker, layer, 0),
        .value = cached_vectors(worker, layer, 1),
        .output = head_vectors(worker, gpu->attended, shard->heads * shard->head_width)};
    launch(worker, attention_kernel(worker->server->kernels, "attention", &attention,
                                    worker->server->rate));
    add_linear(worker, "projection", layer, MATRIX_PROJECTION, gpu->attended, gpu->partials[0]);
}

static void add_mlp_block(const Worker *worker, uint64_t layer)
{
    const Transformer *shard = worker->shard;
    const GpuLayout *gpu = worker->gpu;
    uint64_t copies = MAX(1, shard->experts_per_token);
    Extent scores = activation(worker, gpu->scores, shard->experts);
    Extent routed = hidden_state(worker, gpu->routed);
    routed.piece_bytes *= copies;
    add_norm(worker, weights_of(worker, layer) + worker->layout->layer.mlp_norm);
    if (shard->experts) {
        add_linear(worker, "router", layer, MATRIX_ROUTER, gpu->normed, gpu->scores);
        STREAM(worker, "dispatch", stream_read(scores),
               stream_read(hidden_state(worker, gpu->normed)), stream_write(routed));
    }
    add_linear(worker, "mlp_up", layer, MATRIX_UP, shard->experts ? gpu->routed : gpu->normed,
               gpu->expanded);
    STREAM(worker, "activation",
           stream_read(activation(worker, gpu->expanded,
                                  copies * transformer_matrix(shard, MATRIX_UP).outputs)),
           stream_write(activation(worker, gpu->activated, copies * shard->mlp_width)));
    add_linear(worker, "mlp_down", layer, MATRIX_DOWN, gpu->activated,
               shard->experts ? gpu->routed : gpu->partials[1]);
    if (shard->experts)
        STREAM(worker, "combine", stream_read(scores), stream_read(routed),
               stream_write(hidden_state(worker, gpu->partials[1])));
}

/* The ids are kept as [position][sequence]. */
static Extent token_ids(const Worker *worker, uint64_t first_position, uint64_t positions)
{
    uint64_t row_bytes = worker->deployment->sequences * TOKEN_ID_BYTES;
    return extent_of_rows(worker->layout->token_ids.address + first_position * row_bytes +
                              worker->pass->first_sequence * TOKEN_ID_BYTES,
                          worker->pass->sequences * TOKEN_ID_BYTES, positions, row_bytes);
}

/* Each rank finds its share of the tokens in its part of the vocabulary. */
static void add_embedding(const Worker *worker, uint64_t layer G_GNUC_UNUSED)
{
    const Pass *pass = worker->pass;
    const GpuLayout *gpu = worker->gpu;
    uint64_t row_bytes = worker->layout->table_row_bytes;
    StreamOperand table =
        stream_read(extent_of_range(gpu->embedding, worker->shard->vocabulary * row_bytes));
    table.draw = (RowDraw){row_bytes, divide_up(worker->tokens, worker->deployment->ranks),
                           draw_seed(worker, UINT32_MAX), true};
    uint64_t positions = worker->shard->learned_positions ? pass->positions : 0;
    STREAM(worker, "embedding",
           stream_read(token_ids(worker, pass->first_position, pass->positions)), table,
           stream_read(extent_of_range(gpu->positions + pass->first_position * row_bytes,
                                       positions * row_bytes)),
           stream_write(hidden_state(worker, gpu->partials[1])));
}

static Extent logits_of(const Worker *worker, const GpuLayout *gpu)
{
    return extent_of_range(gpu->logits, worker->pass->sequences * worker->shard->vocabulary *
                                            worker->shard->element_bytes);
}

/* Only each sequence's last position needs logits. */
static void add_head(const Worker *worker, uint64_t layer G_GNUC_UNUSED)
{
    const Transformer *shard = worker->shard;
    const GpuLayout *gpu = worker->gpu;
    uint64_t state_bytes = shard->width * shard->element_bytes;
    add_norm(worker, gpu->final_norm);
    Product product = dense_product(
        worker, worker->pass->sequences, (MatrixShape){shard->vocabulary, shard->width, 1, false},
        gpu->head, worker->layout->table_row_bytes,
        gpu->normed + (worker->pass->positions - 1) * state_bytes, gpu->logits);
    product.left.rows.stride_bytes *= worker->pass->positions;
    launch(worker, product_kernel(worker->server->kernels, "head", &product, worker->server->rate));
}

/* For the first rank. The last token of all is not fed back, and takes the place of the one before.
 */
static void add_sampling(const Worker *worker)
{
    StreamOperand operands[TRACE_MOST_GPUS + 1];
    uint64_t ranks = worker->deployment->ranks;
    uint64_t next = MIN(worker->pass->first_position + worker->pass->positions,
                        worker->deployment->positions - 1);
    for (uint64_t rank = 0; rank < ranks; rank++)
        operands[rank] = stream_read(logits_of(worker, worker->gpu + rank));
    operands[ranks] = stream_write(token_ids(worker, next, 1));
    launch_stream(worker, LLM_SAMPLING_KERNEL, operands, ranks + 1);
}

/* The functions from here on take a stage's first rank, and act for all its ranks. */

static void on_each_rank(const Worker *first, void (*add)(const Worker *, uint64_t),
                         uint64_t number)
{
    for (uint64_t rank = 0; rank < first->deployment->ranks; rank++) {
        Worker worker = worker_at(first->server, first->pass, first->stage, rank);
        add(&worker, number);
    }
}

static void add_barrier(const Worker *first)
{
    Program *program = first->server->program;
    int ranks = (int)first->deployment->ranks, leader = queue_of(first).gpu;
    if (ranks == 1)
        return;
    /* An item that names no GPU is ordered with the work of each. */
    if (first->deployment->stages == 1) {
        program_record(program, ALL_GPUS, "barrier", 0);
        return;
    }
    for (int gpu = leader + 1; gpu < leader + ranks; gpu++) {
        program_record(program, (Queue){gpu, 0}, "arrived", (uint64_t)gpu);
        program_await(program, (Queue){leader, 0}, "arrived", (uint64_t)gpu);
    }
    program_record(program, (Queue){leader, 0}, "barrier", first->stage);
    for (int gpu = leader + 1; gpu < leader + ranks; gpu++)
        program_await(program, (Queue){gpu, 0}, "barrier", first->stage);
}

/* Part `index` of `parts` of a hidden state, in whole sectors. */
static Extent part_of_state(const Worker *worker, uint64_t address, uint64_t index, uint64_t parts)
{
    uint64_t bytes = hidden_state(worker, address).piece_bytes;
    uint64_t sectors = divide_up(bytes, SECTOR_BYTES);
    uint64_t start = share_start(sectors, index, parts) * SECTOR_BYTES;
    uint64_t end = MIN(bytes, share_start(sectors, index + 1, parts) * SECTOR_BYTES);
    return extent_of_range(address + start, end - start);
}

static void add_sum_of_part(const Worker *worker, const char *name, uint64_t turn, uint64_t out,
                            uint64_t index, uint64_t parts)
{
    StreamOperand operands[TRACE_MOST_GPUS + 1];
    uint64_t ranks = worker->deployment->ranks;
    g_assert(index < parts);
    for (uint64_t rank = 0; rank < ranks; rank++)
        operands[rank] = stream_read(part_of_state(
            worker, (worker->gpu - worker->rank + rank)->partials[turn], index, parts));
    operands[ranks] = stream_write(part_of_state(worker, out, index, parts));
    launch_stream(worker, name, operands, ranks + 1);
}

static void add_whole_sum(const Worker *worker, uint64_t turn)
{
    add_sum_of_part(worker, "all_reduce", turn, worker->gpu->summed, 0, 1);
}

static void add_reduce_scatter(const Worker *worker, uint64_t turn)
{
    add_sum_of_part(worker, "reduce_scatter", turn, worker->gpu->partials[turn], worker->rank,
                    worker->deployment->ranks);
}

/* Each rank starts at its own part, so that they do not all read from one GPU at once. */
static void add_all_gather(const Worker *worker, uint64_t turn)
{
    StreamOperand operands[2 * TRACE_MOST_GPUS];
    uint64_t ranks = worker->deployment->ranks;
    for (uint64_t i = 0; i < ranks; i++) {
        uint64_t rank = (worker->rank + i) % ranks;
        const GpuLayout *peer = worker->gpu - worker->rank + rank;
        operands[2 * i] = stream_read(part_of_state(worker, peer->partials[turn], rank, ranks));
        operands[2 * i + 1] = stream_write(part_of_state(worker, worker->gpu->summed, rank, ranks));
        operands[2 * i].job = operands[2 * i + 1].job = i;
    }
    launch_stream(worker, "all_gather", operands, 2 * ranks);
}

static uint64_t steps_of_all_reduce(const Deployment *deployment, uint64_t tokens)
{
    uint64_t bytes = tokens * deployment->shard.width * deployment->shard.element_bytes;
    return deployment->ranks == 1 ? 0 : bytes <= LARGEST_ONE_STEP_SUM_BYTES ? 1 : 2;
}

/* Leaves the sum of the ranks' partials in each one's `summed`. */
static void add_all_reduce(const Worker *first, uint64_t turn)
{
    uint64_t steps = steps_of_all_reduce(first->deployment, first->tokens);
    for (uint64_t step = 0; step < steps; step++) {
        add_barrier(first);
        on_each_rank(first,
                     steps == 1 ? add_whole_sum
                     : step     ? add_all_gather
                                : add_reduce_scatter,
                     turn);
    }
}

/* The sender may not start its next pass until its state has been read. */
static void add_hand_over(const Worker *receiver, uint64_t layer G_GNUC_UNUSED)
{
    Program *program = receiver->server->program;
    Worker sender =
        worker_at(receiver->server, receiver->pass, receiver->stage - 1, receiver->rank);
    uint64_t number = (uint64_t)queue_of(&sender).gpu;
    program_record(program, queue_of(&sender), "sent", number);
    program_await(program, queue_of(receiver), "sent", number);
    STREAM(receiver, "receive", stream_read(hidden_state(receiver, sender.gpu->summed)),
           stream_read(hidden_state(receiver, sender.gpu->residual)),
           stream_write(hidden_state(receiver, receiver->gpu->summed)),
           stream_write(hidden_state(receiver, receiver->gpu->residual)));
    program_record(program, queue_of(receiver), "received", number);
    program_await(program, queue_of(&sender), "received", number);
}

void server_add_pass(const Server *server, const Pass *pass)
{
    const Deployment *deployment = &server->layout->deployment;
    for (uint64_t stage = 0; stage < deployment->stages; stage++) {
        Worker first = worker_at(server, pass, stage, 0);
        on_each_rank(&first, stage ? add_hand_over : add_embedding, 0);
        if (!stage)
            add_all_reduce(&first, 1);
        for (uint64_t layer = first_layer_of(deployment, stage);
             layer < first_layer_of(deployment, stage + 1); layer++) {
            offloader_await_layer(server->offloader, stage, layer);
            on_each_rank(&first, add_attention_block, layer);
            add_all_reduce(&first, 0);
            on_each_rank(&first, add_mlp_block, layer);
            offloader_release_layer(server->offloader, stage, layer);
            add_all_reduce(&first, 1);
        }
        if (stage + 1 == deployment->stages && pass->samples) {
            on_each_rank(&first, add_head, 0);
            add_barrier(&first);
            add_sampling(&first);
        } else {
            /* The next pass would overwrite a partial that another rank may still be reading. */
            add_barrier(&first);
        }
    }
}

static void add_cache_fill(const Worker *worker, uint64_t layer)
{
    STREAM(worker, "fill_cache", cache_append(worker, layer, 0), cache_append(worker, layer, 1));
}

void server_fill_cache(const Server *server, uint64_t positions)
{
    const Deployment *deployment = &server->layout->deployment;
    Pass pass = {.sequences = deployment->sequences, .positions = positions};
    for (uint64_t stage = 0; stage < deployment->stages; stage++) {
        Worker first = worker_at(server, &pass, stage, 0);
        for (uint64_t layer = first_layer_of(deployment, stage);
             layer < first_layer_of(deployment, stage + 1); layer++)
            on_each_rank(&first, add_cache_fill, layer);
    }
}

uint64_t launches_in_pass(const Deployment *deployment, uint64_t tokens)
{
    uint64_t sum = steps_of_all_reduce(deployment, tokens);
    uint64_t in_layer = (deployment->shard.experts ? 12 : 9) + 2 * sum;
    return deployment->ranks *
               (deployment->shard.layers * in_layer + sum + deployment->stages + 2) +
           1;
}
