/* The binary form against zstd-compressed text: size, and the processor time to open a trace and
 * visit every op. Usage: trace-format FOLDER, which holds .umt.txt.zst files. */
#include "traces/trace_file.h"

#include <glib/gstdio.h>
#include <time.h>

#define TARGET_SIZE_RATIO 1.25
#define TARGET_SPEED_RATIO 5.0

enum { SKIPPED_STATUS = 77 };

typedef struct {
    double bytes, seconds;
    uint64_t digest;
} Reading;

static void digest_ops(void *user, uint64_t cta G_GNUC_UNUSED, uint32_t warp G_GNUC_UNUSED,
                       OpSpan ops)
{
    uint64_t digest = 0;
    for (; ops.next != ops.end; ops.next++)
        digest += ops.next->size + (ops.next->has_runs ? ops.next->runs->start : ops.next->address);
    ((Reading *)user)->digest += digest;
}

static Trace *read_all(const char *path, Reading *reading, GError **error)
{
    clock_t start = clock();
    g_autoptr(Trace) trace = trace_open(path, false, error);
    for (size_t i = 0; trace && i < trace->items->len; i++)
        if (trace_at(trace, i)->kind == ITEM_KERNEL &&
            !body_visit(trace_at(trace, i)->launch.body, digest_ops, reading, error))
            return NULL;
    reading->seconds += (double)(clock() - start) / CLOCKS_PER_SEC;
    GStatBuf status;
    reading->bytes += g_stat(path, &status) ? 0 : (double)status.st_size;
    return g_steal_pointer(&trace);
}

static bool compare_forms(const char *path, Reading *text, Reading *binary, GError **error)
{
    g_autofree char *converted =
        g_strdup_printf("%s/trace-format-%d.umt", g_get_tmp_dir(), getpid());
    Reading text_before = *text, binary_before = *binary;
    g_autoptr(Trace) from_text = read_all(path, text, error);
    if (!from_text || !trace_save(from_text, converted, error))
        return false;
    g_autoptr(Trace) from_binary = read_all(converted, binary, error);
    g_unlink(converted);
    printf("%-32s %9.0f -> %9.0f bytes  %6.3f -> %6.3f s\n", strrchr(path, '/') + 1,
           text->bytes - text_before.bytes, binary->bytes - binary_before.bytes,
           text->seconds - text_before.seconds, binary->seconds - binary_before.seconds);
    return from_binary &&
           (text->digest == binary->digest || fail_run(error, "%s: the forms differ", path));
}

int main(int argc, char **argv)
{
    g_autoptr(GDir) folder = argc > 1 ? g_dir_open(argv[1], 0, NULL) : NULL;
    g_autoptr(GError) error = NULL;
    Reading text = {0}, binary = {0};
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(argv[1], name, NULL);
        if (g_str_has_suffix(name, ".umt.txt.zst") &&
            !compare_forms(path, &text, &binary, &error)) {
            fprintf(stderr, "%s\n", error->message);
            return 1;
        }
    }
    if (text.bytes == 0) {
        puts("SKIPPED: no folder of .umt.txt.zst files");
        return SKIPPED_STATUS;
    }
    double size_ratio = binary.bytes / text.bytes, speed_ratio = text.seconds / binary.seconds;
    printf("size: %.0f -> %.0f bytes, %.2f times (target: at most %.2f)\n", text.bytes,
           binary.bytes, size_ratio, TARGET_SIZE_RATIO);
    printf("reading: %.2f -> %.2f s, %.1f times faster (target: at least %.0f)\n", text.seconds,
           binary.seconds, speed_ratio, TARGET_SPEED_RATIO);
    return size_ratio > TARGET_SIZE_RATIO || speed_ratio < TARGET_SPEED_RATIO;
}
