#include "sim/io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* For a signal handler, which can take no lock. No command has more than a few open. */
static const char *_Atomic unfinished_paths[16];

static void replace_unfinished(const char *old_path, const char *new_path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unfinished_paths); i++) {
        const char *expected = old_path;
        if (atomic_compare_exchange_strong(&unfinished_paths[i], &expected, new_path))
            return;
    }
}

void output_files_abandon(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unfinished_paths); i++) {
        const char *path = unfinished_paths[i];
        if (path)
            unlink(path);
    }
}

static FILE *open_beside(OutputFile *file)
{
    /* Renaming onto a symbolic link would replace the link, not its target. */
    char *target = realpath(file->path, NULL);
    if (target) {
        g_free(file->path);
        file->path = g_strdup(target);
        free(target);
    }
    /* A file with no name leaves nothing behind, even after SIGKILL. NFS has none. */
    g_autofree char *folder = g_path_get_dirname(file->path);
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    file->is_nameless = descriptor >= 0;
    file->temporary_path = g_strdup_printf("%s.part-%08x", file->path, g_random_int());
    replace_unfinished(NULL, file->temporary_path);
    if (descriptor < 0)
        descriptor = open(file->temporary_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    struct stat replaced;
    if (descriptor >= 0 && stat(file->path, &replaced) == 0)
        fchmod(descriptor, replaced.st_mode & ACCESSPERMS);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}

static bool give_temporary_name(const OutputFile *file, FILE *stream)
{
    g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", fileno(stream));
    return linkat(AT_FDCWD, handle, AT_FDCWD, file->temporary_path, AT_SYMLINK_FOLLOW) == 0;
}

OutputFile *output_file_open(const char *path, GError **error)
{
    g_autoptr(OutputFile) file = g_new0(OutputFile, 1);
    file->path = g_strdup(path);
    if (!strcmp(path, "-"))
        file->stream = stdout;
    else if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        file->stream = fopen(path, "we");
    else
        file->stream = open_beside(file);
    if (!file->stream) {
        fail_run(error, "%s: cannot write: %s", path, g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&file);
}

/* A pipe is not tried, since its reader would take the closing for the end. */
bool output_file_check(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) &&
        !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
        return true;
    g_autoptr(OutputFile) file = output_file_open(path, error);
    return file != NULL;
}

bool output_file_commit(OutputFile *file, GError **error)
{
    FILE *stream = g_steal_pointer(&file->stream);
    bool written = fflush(stream) == 0 && !ferror(stream);
    if (file->is_nameless)
        written = written && give_temporary_name(file, stream);
    if (stream != stdout)
        written = fclose(stream) == 0 && written;
    if (!written || (file->temporary_path && rename(file->temporary_path, file->path) != 0))
        return fail_run(error, "%s: cannot write: %s", file->path, g_strerror(errno));
    replace_unfinished(file->temporary_path, NULL);
    g_free(g_steal_pointer(&file->temporary_path));
    return true;
}

void output_file_close(OutputFile *file)
{
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->temporary_path)
        unlink(file->temporary_path);
    replace_unfinished(file->temporary_path, NULL);
    g_free(file->temporary_path);
    g_free(file->path);
    g_free(file);
}

bool output_file_write_json(const char *path, const json_t *value, GError **error)
{
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (!file)
        return false;
    json_dumpf(value, file->stream, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    fputc('\n', file->stream);
    return output_file_commit(file, error);
}

FILE *scratch_file_open(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "umsim-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        fail_run(error, "%s: cannot create a temporary file (TMPDIR chooses the folder): %s",
                 g_get_tmp_dir(), g_strerror(errno));
        return NULL;
    }
    unlink(path);
    return fdopen(descriptor, "w+");
}

bool read_exactly_at(int descriptor, void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += (size_t)MAX(got, 0);
    }
    return true;
}
