#include "studies/sweep/folder.h"

#include "sim/io/json_path.h"
#include "sim/io/output_file.h"
#include "studies/sweep/stored_result.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define RESULT_SUFFIX ".json"
#define FAILURE_SUFFIX ".failed"

const char *const run_status_names[] = {"pending", "ok", "failed", "timeout", NULL};

static char *run_path(const char *folder, const char *run, const char *suffix)
{
    return g_strconcat(folder, "/runs/", run, suffix, NULL);
}

bool folder_make(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           fail_run(error, "%s: cannot make the folder: %s", path, g_strerror(errno));
}

bool folder_owns_file(const char *path)
{
    g_autofree char *whole = realpath(path, NULL);
    if (!whole)
        return false;
    g_autofree char *folder = g_path_get_dirname(whole);
    bool is_run = g_str_has_suffix(folder, "/runs");
    g_autofree char *index = g_build_filename(folder, is_run ? ".." : ".", "sweep.json", NULL);
    g_autofree char *table = g_build_filename(folder, is_run ? ".." : ".", "results.csv", NULL);
    return (is_run || g_str_has_suffix(whole, "/results.csv") ||
            g_str_has_suffix(whole, "/sweep.json")) &&
           access(index, F_OK) == 0 && access(table, F_OK) == 0;
}

json_t *folder_read_index(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "sweep.json", NULL);
    return json_read_file(path, NULL);
}

bool folder_check_format(const char *folder, const json_t *index, GError **error)
{
    return json_number_or(index, "format", 0) <= FOLDER_FORMAT ||
           fail_input(error, "%s: the folder has format %.0f, and this umsim knows format %d",
                      folder, json_number_or(index, "format", 0), FOLDER_FORMAT);
}

json_t *folder_read_result(const char *folder, const char *run)
{
    g_autofree char *path = run_path(folder, run, RESULT_SUFFIX);
    g_autoptr(json_t) result = json_read_file(path, NULL);
    return stored_result_is_whole(result) ? g_steal_pointer(&result) : NULL;
}

bool folder_has_ended(const char *folder, const char *run)
{
    g_autofree char *result = run_path(folder, run, RESULT_SUFFIX);
    g_autofree char *failure = run_path(folder, run, FAILURE_SUFFIX);
    return access(result, F_OK) == 0 || access(failure, F_OK) == 0;
}

bool folder_write_result(const char *folder, const char *run, const json_t *result, GError **error)
{
    g_autofree char *path = run_path(folder, run, RESULT_SUFFIX);
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (!file)
        return false;
    json_dumpf(result, file->stream, JSON_COMPACT | JSON_REAL_PRECISION(12));
    fputc('\n', file->stream);
    return output_file_commit(file, error);
}

RunStatus folder_read_failure(const char *folder, const char *run, char **message)
{
    g_autofree char *path = run_path(folder, run, FAILURE_SUFFIX);
    g_autoptr(json_t) failure = json_read_file(path, NULL);
    if (!failure)
        return RUN_PENDING;
    *message = g_strdup(json_text_or(failure, "error", ""));
    return strcmp(json_text_or(failure, "status", ""), run_status_names[RUN_TIMED_OUT])
               ? RUN_FAILED
               : RUN_TIMED_OUT;
}

bool folder_write_failure(const char *folder, const char *run, RunStatus status,
                          const char *message, GError **error)
{
    g_autofree char *path = run_path(folder, run, FAILURE_SUFFIX);
    g_autofree char *text = g_utf8_make_valid(message, -1);
    g_autoptr(json_t) failure =
        json_pack("{s:s, s:s}", "status", run_status_names[status], "error", text);
    return output_file_write_json(path, failure, error);
}

void folder_forget_failure(const char *folder, const char *run)
{
    g_autofree char *path = run_path(folder, run, FAILURE_SUFFIX);
    unlink(path);
}

FolderLock folder_lock(const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, "/.", name, ".lock", NULL);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        flock(descriptor, LOCK_EX);
    return descriptor;
}

void folder_unlock(FolderLock lock)
{
    close(lock);
}
