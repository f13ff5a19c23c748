/* Volume rendering: parallel rays through a cube of floats, a thread for each, taking the nearest
 * voxel at unit steps. The camera circles the vertical axis. */
#include "traces/workloads/toolkit/arithmetic.h"
#include "traces/workloads/toolkit/program.h"

#include <math.h>

enum { LAYOUT_LINEAR, LAYOUT_BRICKS };
static const char *const layout_names[] = {"linear", "bricks", NULL};

enum {
    WARP_PIXELS_ACROSS = 8,
    WARP_PIXELS_DOWN = WARP_LANES / WARP_PIXELS_ACROSS,
    /* A brick is 4 KiB, and each sector of it is a cube of 2 x 2 x 2. */
    BRICK_SIDE = 8,
    BRICK_HEIGHT = 16,
    SAMPLES_PER_STEP = 4,         /* between tests of whether the ray is opaque yet */
    INSTRUCTIONS_PER_SAMPLE = 16, /* an estimate */
};

typedef struct {
    uint64_t bytes, layout, angle, turn, passes;
} Options;

typedef struct {
    uint64_t volume, image, side, warps_across, step_ns;
    double sine, cosine, half_path;
    bool is_bricked;
} Arguments;

static uint64_t voxel_index(const Arguments *view, uint64_t x, uint64_t y, uint64_t z)
{
    if (!view->is_bricked)
        return (z * view->side + y) * view->side + x;
    uint64_t across = view->side / BRICK_SIDE;
    uint64_t index = (y / BRICK_HEIGHT * across + z / BRICK_SIDE) * across + x / BRICK_SIDE;
    index = index << 1 | (y / BRICK_SIDE & 1);
    for (unsigned bit = 3; bit-- > 0;)
        index = index << 3 | (z >> bit & 1) << 2 | (y >> bit & 1) << 1 | (x >> bit & 1);
    return index;
}

static void emit_sample(Emitter *out, const Arguments *view, uint64_t u, uint64_t v, double along)
{
    double side = (double)view->side;
    uint64_t addresses[WARP_LANES];
    uint32_t lanes = 0;
    for (uint64_t column = u; column < u + WARP_PIXELS_ACROSS; column++) {
        double across = (double)column + 0.5 - side / 2;
        double x = side / 2 + across * view->cosine + along * view->sine;
        double z = side / 2 - across * view->sine + along * view->cosine;
        for (uint64_t y = v; x >= 0 && x < side && z >= 0 && z < side && y < v + WARP_PIXELS_DOWN;
             y++)
            addresses[lanes++] =
                view->volume + voxel_index(view, (uint64_t)x, y, (uint64_t)z) * FLOAT_BYTES;
    }
    emit_lanes(out, OP_READ, 0x10, addresses, lanes, FLOAT_BYTES);
}

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *view = data;
    uint64_t u = warp_index(at) % view->warps_across * WARP_PIXELS_ACROSS;
    uint64_t v = warp_index(at) / view->warps_across * WARP_PIXELS_DOWN;
    if (v >= view->side)
        return false;
    double along = (double)(at->step * SAMPLES_PER_STEP) + 0.5 - view->half_path;
    uint32_t ops_before = out->op_count;
    for (int i = 0; i < SAMPLES_PER_STEP; i++)
        emit_sample(out, view, u, v, along + i);
    if (out->op_count > ops_before) {
        emit_op(out, op_simple(OP_WAIT));
        emit_op(out, op_compute(view->step_ns));
    }
    if (along + SAMPLES_PER_STEP < view->half_path)
        return true;
    TraceRun pixels = {view->image + (v * view->side + u) * FLOAT_BYTES,
                       (int64_t)(view->side * FLOAT_BYTES), WARP_PIXELS_ACROSS * FLOAT_BYTES,
                       WARP_PIXELS_DOWN};
    emit_runs(out, OP_WRITE, 0x20, &pixels, 1);
    return false;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t side = largest_side(options->bytes / FLOAT_BYTES, 3) / BRICK_HEIGHT * BRICK_HEIGHT;
    if (!side)
        return fail_input(error, "bytes must be at least 16KiB");
    double passes = (double)options->passes;
    if (!program_check_size(passes * (double)(side * side * side) / WARP_LANES, passes, error))
        return false;
    Program program = program_begin(trace);
    AddressRange volume = program_allocate(&program, "volume", side * side * side * FLOAT_BYTES);
    AddressRange image = program_allocate(&program, "image", side * side * FLOAT_BYTES);
    program_host_write(&program, volume);
    Launch shape = shape_of_threads(side * side, 32);
    Arguments view = {.volume = volume.address,
                      .image = image.address,
                      .side = side,
                      .warps_across = side / WARP_PIXELS_ACROSS,
                      .step_ns =
                          instructions_ns(&shape, SAMPLES_PER_STEP * INSTRUCTIONS_PER_SAMPLE),
                      .is_bricked = options->layout == LAYOUT_BRICKS};
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        double radians = (double)((options->angle + pass * options->turn) % 360) * G_PI / 180;
        view.sine = sin(radians);
        view.cosine = cos(radians);
        view.half_path = round((double)side / 2 * (fabs(view.sine) + fabs(view.cosine)));
        TraceItem kernel =
            program_shaped_kernel(&program, "ray_cast", shape, run_warp, &view, sizeof view);
        trace_add(trace, &kernel);
        program_host_read(&program, image);
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "32MiB", "Size of the volume, rounded down to a side that 16 divides"),
    SETTING_CHOICE(layout_names, Options, layout, "layout", "linear",
                   "Plane after plane, or in bricks of 4 KiB in Z order"),
    SETTING_COUNT(Options, angle, "angle", "0", 0, 359,
                  "Degrees from looking across the planes, in the first frame"),
    SETTING_COUNT(Options, turn, "turn", "30", 0, 359, "Degrees from one frame to the next"),
    PASSES_PARAMETER(Options, "4", "Frames, a launch each, which the CPU reads"),
    {0},
};

const Workload ray_cast_workload = {"ray-cast", "Renders a volume by casting rays through it",
                                    parameters, sizeof(Options), build};
