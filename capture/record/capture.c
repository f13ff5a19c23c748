#include "capture/record/capture.h"

#include "capture/record/durations.h"
#include "capture/record/environment.h"
#include "capture/record/finish.h"
#include "capture/record/process.h"

#include <string.h>

typedef struct {
    const CaptureRequest *request;
    char *folder;
    GPtrArray *recordings, *durations;
    GError *failure;
} Capture;

static bool is_taken(const Capture *capture, const char *path)
{
    for (guint i = 0; i < capture->recordings->len; i++)
        if (!strcmp(((const Recording *)capture->recordings->pdata[i])->path, path))
            return true;
    return false;
}

static void *begin_recording(void *user, const char *rank)
{
    Capture *capture = user;
    const char *output = capture->request->output;
    g_autofree char *digits = g_strcanon(g_strndup(rank, 16), G_CSET_DIGITS, '_');
    g_autofree char *stem = g_strdup_printf("%.*s%s%s", (int)(strlen(output) - strlen(".umt")),
                                            output, *rank ? ".rank" : "", digits);
    g_autofree char *path = g_strconcat(stem, ".umt", NULL);
    for (int number = 2; is_taken(capture, path); number++) {
        g_free(path);
        path = g_strdup_printf("%s.%d.umt", stem, number);
    }
    Recording *recording = recording_new(path, rank, capture->request, &capture->failure);
    if (recording)
        g_ptr_array_add(capture->recordings, recording);
    return recording;
}

static void *begin_timing(void *user, const char *rank)
{
    Durations *durations = durations_new(rank);
    g_ptr_array_add(((Capture *)user)->durations, durations);
    return durations;
}

/* Of a rank's processes, or of those with none, it takes the first to launch the same kernels, or
 * else the first to launch any. */
static void attach_durations(Capture *capture, Recording *recording)
{
    Durations *best = NULL;
    for (guint i = 0; i < capture->durations->len; i++) {
        Durations *durations = capture->durations->pdata[i];
        if (!strcmp(durations_rank(durations), recording->rank) &&
            (!best || durations_suit_better(durations, best, recording)))
            best = durations;
    }
    if (best)
        durations_attach(best, recording);
    else if (recording->kernels->len)
        recording_warn(recording, "there are no durations: the timing run reported no kernels");
    g_ptr_array_remove(capture->durations, best);
}

static int by_first_launch(const void *a, const void *b)
{
    const Recording *left = *(Recording *const *)a, *right = *(Recording *const *)b;
    return (left->first_launch_us > right->first_launch_us) -
           (left->first_launch_us < right->first_launch_us);
}

static void time_kernels(Capture *capture)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *timer = capture_find_file("libumsim-timer.so", &cause);
    if (timer) {
        g_printerr("umsim: running it again, untraced, for the kernels' durations\n");
        g_auto(GStrv) environment =
            g_environ_setenv(g_get_environ(), "CUDA_INJECTION64_PATH", timer, TRUE);
        listen_to_command(capture->request->command, environment, capture->folder, true,
                          &(Listener){capture, begin_timing, durations_hear}, &cause);
    }
    g_ptr_array_sort(capture->recordings, by_first_launch);
    for (guint i = 0; i < capture->recordings->len; i++) {
        Recording *recording = capture->recordings->pdata[i];
        if (recording->first_launch_us && cause)
            trace_warn(recording->trace, "there are no durations: %s", cause->message);
        else if (recording->first_launch_us)
            attach_durations(capture, recording);
    }
}

static void finish(Capture *capture, Recording *recording, int status)
{
    g_autofree char *command = g_strjoinv(" ", capture->request->command);
    g_autofree char *valid = g_utf8_make_valid(command, -1);
    trace_set_meta(recording->trace, "tool", "umsim " UMSIM_VERSION);
    trace_set_meta(recording->trace, "command", valid);
    if (capture->request->kernels)
        trace_set_meta(recording->trace, "selected_kernels", capture->request->kernels);
    if (capture->request->kernel_regex)
        trace_set_meta(recording->trace, "kernel_regex", capture->request->kernel_regex);
    if (status && recording->said_goodbye)
        fail_run(&recording->failure, "the program ended with status %d", status);
    if (capture->request->emulation && recording->failure && !recording->trace->items->len) {
        fail_run(&capture->failure, "%s", recording->failure->message);
        return;
    }
    if (!recording_finish(recording, status, &capture->failure))
        return;
    for (guint i = 0; i < recording->trace->warnings->len; i++)
        g_printerr("warning: %s: %s\n", recording->path,
                   (const char *)recording->trace->warnings->pdata[i]);
    uint64_t accesses = 0;
    for (guint i = 0; i < recording->kernels->len; i++)
        accesses +=
            trace_at(recording->trace, ((const RecordedKernel *)recording->kernels->pdata[i])->item)
                ->launch.body->counts.accesses;
    g_printerr("umsim: wrote %s, with %u kernels and %" PRIu64 " accesses\n", recording->path,
               recording->kernels->len, accesses);
    if (recording->failure)
        fail_run(&capture->failure, "%s is incomplete: %s", recording->path,
                 recording->failure->message);
}

static int trace_and_time(Capture *capture, GStrv environment)
{
    const CaptureRequest *request = capture->request;
    int status =
        listen_to_command(request->command, environment, capture->folder, false,
                          &(Listener){capture, begin_recording, recording_hear}, &capture->failure);
    if (request->show_progress)
        request->show_progress(NULL, 0);
    bool has_kernels = false, went_well = !status;
    for (guint i = 0; i < capture->recordings->len; i++) {
        const Recording *recording = capture->recordings->pdata[i];
        has_kernels |= recording->kernels->len != 0;
        went_well &= !recording->failure;
    }
    if (has_kernels && went_well && !request->skips_timing && !request->emulation)
        time_kernels(capture);
    for (guint i = 0; i < capture->recordings->len; i++)
        finish(capture, capture->recordings->pdata[i], status);
    if (!capture->recordings->len)
        fail_run(&capture->failure, "%s did nothing on a GPU, so there is no trace",
                 request->command[0]);
    return status;
}

int capture_run(const CaptureRequest *request, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("umsim-XXXXXX", error);
    if (!folder)
        return 0;
    g_autoptr(GPtrArray) recordings =
        g_ptr_array_new_with_free_func((GDestroyNotify)recording_free);
    g_autoptr(GPtrArray) durations = g_ptr_array_new_with_free_func((GDestroyNotify)durations_free);
    Capture capture = {request, folder, recordings, durations, NULL};
    g_auto(GStrv) environment = environment_for(request, folder, &capture.failure);
    int status = environment ? trace_and_time(&capture, environment) : 0;
    environment_remove(folder);
    /* The program's own status comes first. */
    if (capture.failure && status)
        g_printerr("%s\n", capture.failure->message);
    else if (capture.failure)
        g_propagate_error(error, g_steal_pointer(&capture.failure));
    g_clear_error(&capture.failure);
    return status;
}
