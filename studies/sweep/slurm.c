#include "studies/sweep/slurm.h"

#include "sim/io/output_file.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 2000 };

static size_t number_after(const char *text, const char *pattern, size_t otherwise)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *digits =
        g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return digits ? strtoull(digits, NULL, 10) : otherwise;
}

/* sbatch's -M, in any of its forms, sends the job to another cluster. */
static char *scontrol_command(char *const *sbatch_options)
{
    g_autofree char *options =
        sbatch_options ? g_strjoinv(" ", (char **)(uintptr_t)sbatch_options) : NULL;
    g_autoptr(GRegex) regex =
        g_regex_new("(?:^|\\s)(?:-M\\s*|--clusters?[=\\s]\\s*)['\"]?([\\w.-]+)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *cluster =
        options && g_regex_match(regex, options, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return cluster ? g_strdup_printf("scontrol -M %s show config", cluster)
                   : g_strdup("scontrol show config");
}

/* Task indices must be below MaxArraySize, and a site may also limit their number. */
static bool read_array_limit(const SlurmOptions *options, size_t *limit, GError **error)
{
    g_autofree char *command = scontrol_command(options->sbatch_options);
    g_autofree char *output = NULL, *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_command_line_sync(command, &output, &complaint, &status, &cause))
        return fail_run(error, "--slurm needs Slurm's commands on PATH: %s", cause->message);
    if (status)
        return fail_run(error, "'%s' failed: %s", command, g_strstrip(complaint));
    g_autofree char *text = g_utf8_make_valid(output, -1);
    *limit = MIN(number_after(text, "MaxArraySize\\s*=\\s*(\\d+)", 1),
                 number_after(text, "max_array_tasks=(\\d+)", SIZE_MAX));
    return *limit || fail_run(error, "this cluster has job arrays turned off; submit jobs that "
                                     "run --shard I/N instead");
}

/* Such as "0-4,7"; empty if no run is missing. */
static GString *tasks_with_work(const Sweep *sweep, size_t shards)
{
    g_autofree bool *wanted = g_new0(bool, shards + 1);
    for (size_t run = 0; run < sweep->grid->runs; run++) {
        if (sweep->runs[run].was_done)
            continue;
        wanted[shard_of(run, shards)] = true;
        folder_forget_failure(sweep->options.folder, sweep->runs[run].hash.text);
    }
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < shards; i++) {
        if (wanted[i] && (!i || !wanted[i - 1]))
            g_string_append_printf(list, "%s%zu", list->len ? "," : "", i);
        else if (wanted[i] && !wanted[i + 1])
            g_string_append_printf(list, "-%zu", i);
    }
    return list;
}

static void write_word(FILE *stream, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    fprintf(stream, " %s", quoted);
}

static bool write_script(const char *path, const SlurmOptions *options, size_t shards,
                         GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *working_folder = g_get_current_dir();
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (!file)
        return false;
    fputs("#!/bin/sh\ncd", file->stream);
    write_word(file->stream, working_folder);
    fputs(" || exit\nexec", file->stream);
    write_word(file->stream, program);
    fprintf(file->stream, " sweep --" SLURM_TASK_OPTION " \"$((SLURM_ARRAY_TASK_ID + 1))/%zu\"",
            shards);
    for (char *const *argument = options->arguments; *argument; argument++)
        write_word(file->stream, *argument);
    fputc('\n', file->stream);
    return output_file_commit(file, error);
}

static bool add_own_options(GStrvBuilder *command, char *const *options, GError **error)
{
    for (; options && *options; options++) {
        g_auto(GStrv) words = NULL;
        g_autoptr(GError) cause = NULL;
        if (!g_shell_parse_argv(*options, NULL, &words, &cause))
            return fail_input(error, "--sbatch: %s", cause->message);
        for (char **word = words; *word; word++) {
            if (g_str_has_prefix(*word, "--array") || g_str_has_prefix(*word, "-a"))
                return fail_input(error, "--sbatch: the sweep sets --array itself; --slurm-tasks "
                                         "limits the tasks, and -j those that run at once");
            g_strv_builder_add(command, *word);
        }
    }
    return true;
}

static void show_progress(const Sweep *sweep, bool *ended)
{
    size_t wanted = 0, done = 0;
    for (size_t run = 0; run < sweep->grid->runs; run++) {
        const PlannedRun *planned = &sweep->runs[run];
        if (planned->was_done)
            continue;
        ended[run] = ended[run] || folder_has_ended(sweep->options.folder, planned->hash.text);
        wanted++;
        done += ended[run];
    }
    sweep->options.show_progress(sweep->options.user, "waiting for Slurm",
                                 (double)done / (double)wanted);
}

/* sbatch prints the job's number once it is accepted, and its status is then that of the tasks,
 * which the gathered results tell better. */
static bool submit_and_wait(const Sweep *sweep, char **command, GError **error)
{
    GPid process = 0;
    struct pollfd output = {.events = POLLIN};
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes(NULL, command, NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                  &process, NULL, &output.fd, NULL, &cause))
        return fail_run(error, "--slurm needs Slurm's commands on PATH: %s", cause->message);
    g_autofree bool *ended = g_new0(bool, sweep->grid->runs);
    bool accepted = false;
    for (ssize_t size = 1; size > 0;) {
        char text[256];
        if (poll(&output, 1, POLL_MS) <= 0) {
            show_progress(sweep, ended);
        } else if ((size = read(output.fd, text, sizeof text)) > 0) {
            fwrite(text, 1, (size_t)size, stderr);
            accepted = true;
        }
    }
    close(output.fd);
    int status = 0;
    waitpid(process, &status, 0);
    return accepted || !status || fail_run(error, "sbatch did not accept the job");
}

bool slurm_execute(const Sweep *sweep, const SlurmOptions *options, GError **error)
{
    size_t shards = 0;
    if (!read_array_limit(options, &shards, error))
        return false;
    shards =
        MIN(MIN(shards, sweep->grid->runs), options->most_tasks ? options->most_tasks : shards);
    g_autoptr(GString) tasks = tasks_with_work(sweep, shards);
    if (!tasks->len)
        return true;
    if (options->most_at_once)
        g_string_append_printf(tasks, "%%%u", options->most_at_once);
    g_autofree char *relative = g_build_filename(sweep->options.folder, "slurm", NULL);
    g_autofree char *folder = g_canonicalize_filename(relative, NULL);
    g_autofree char *script = g_build_filename(folder, "job.sh", NULL);
    /* Slurm fills in what follows a percent sign anywhere in the path. */
    g_autoptr(GString) logs = g_string_new(folder);
    g_string_replace(logs, "%", "%%", 0);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "sbatch", "--job-name=umsim", "--output",
                            g_string_append(logs, "/%A_%a.log")->str, NULL);
    if (!add_own_options(builder, options->sbatch_options, error))
        return false;
    g_strv_builder_add_many(builder, "--wait", "--array", tasks->str, script, NULL);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    return folder_make(folder, error) && write_script(script, options, shards, error) &&
           submit_and_wait(sweep, command, error);
}
