/* Converts a synthetic raw Accel-Sim trace to .umt, and reports speed and peak memory.
 * Usage: import-raw [MEGABYTES]. The trace is piped in, so it needs no room on disk. */
#include "sim/random.h"
#include "traces/trace_file.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WARPS_PER_CTA = 8, RESIDENT_WARPS = 8192, LOOP_TRIPS = 4, TARGET_MIB = 512 };

static const char *const loop[] = {
    "0000 ffffffff 1 R8 IMAD 2 R8 R3 0",      "0010 ffffffff 1 R2 IMAD.WIDE 2 R8 R9 0",
    "0020 ffffffff 1 R4 LDG.E 1 R2 4 1",      "0030 ffffffff 0 ISETP.GE.AND 1 R8 0",
    "0040 ffffffff 1 R6 IMAD.WIDE 2 R4 R9 0", "0050 000000ff 1 R5 LDG.E 1 R6 4 2",
    "0060 ffffffff 1 R10 IADD3 2 R10 R255 0", "0070 ffffffff 1 R5 FFMA 3 R4 R5 R11 0",
    "0080 ffffffff 0 STG.E 2 R12 R5 4 1",     "0090 ffffffff 0 BRA 0 0",
};

static void append_number(GString *line, uint64_t value)
{
    if (value >= 10)
        append_number(line, value / 10);
    g_string_append_c(line, (char)('0' + value % 10));
}

/* A streaming load, a gather from 1 GiB, and a streaming store. */
static void append_line(GString *text, uint64_t warp, uint64_t step, Random *random)
{
    const char *instruction = loop[step % G_N_ELEMENTS(loop)];
    uint64_t element = (warp * LOOP_TRIPS + step / G_N_ELEMENTS(loop)) * 128;
    append_number(text, warp / WARPS_PER_CTA);
    append_number(g_string_append(text, " 0 0 "), warp % WARPS_PER_CTA);
    g_string_append(g_string_append_c(text, ' '), instruction);
    if (g_str_has_suffix(instruction, " 4 1")) {
        uint64_t array = strstr(instruction, "STG") ? 0x710000000000 : 0x700000000000;
        g_string_append_printf(text, " 0x%" PRIx64 " 4", array + element);
    } else if (g_str_has_suffix(instruction, " 4 2")) {
        g_string_append_printf(text, " 0x%" PRIx64,
                               0x720000000000 + random_below(random, GIB / 4) * 4);
        for (int lane = 1; lane < 8; lane++)
            append_number(g_string_append_c(text, ' '), random_below(random, 65536) * 4);
    }
    g_string_append(text, " 0 \n");
}

/* Waves of warps run interleaved, in an order that changes with every instruction. */
static void generate(FILE *stream, uint64_t bytes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Random random = {1};
    fputs("-kernel name = gather\n-grid dim = (2000000000,1,1)\n-block dim = (256,1,1)\n", stream);
    for (uint64_t first = 0, written = 0; written < bytes; first += RESIDENT_WARPS) {
        for (uint64_t step = 0; step < LOOP_TRIPS * G_N_ELEMENTS(loop); step++) {
            uint64_t shuffle = random_next(&random) | 1;
            for (uint64_t i = 0; i < RESIDENT_WARPS; i++)
                append_line(text, first + i * shuffle % RESIDENT_WARPS, step, &random);
            written += fwrite(text->str, 1, text->len, stream);
            g_string_truncate(text, 0);
        }
    }
    fclose(stream);
}

int main(int argc, char **argv)
{
    uint64_t megabytes = argc > 1 ? g_ascii_strtoull(argv[1], NULL, 10) : 300;
    int ends[2];
    if (pipe(ends) != 0)
        return 1;
    if (!fork()) {
        close(ends[0]);
        generate(fdopen(ends[1], "w"), megabytes * 1000000);
        _exit(0);
    }
    dup2(ends[0], STDIN_FILENO);
    close(ends[1]);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_strdup_printf("%s/import-raw-%d.umt", g_get_tmp_dir(), getpid());
    g_autoptr(Trace) trace = trace_open("-", false, &error);
    if (!trace || !trace_save(trace, path, &error)) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    unlink(path);
    wait(NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                     (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    printf("%" PRIu64 " MB, %" PRIu64 " accesses: %.1f s of processor time (%.0f MB/s), "
           "peak %ld MiB (target: under %d)\n",
           megabytes, trace_at(trace, trace->items->len - 1)->launch.body->counts.accesses, seconds,
           (double)megabytes / seconds, usage.ru_maxrss / 1024, TARGET_MIB);
    return usage.ru_maxrss / 1024 >= TARGET_MIB;
}
