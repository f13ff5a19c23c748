/* Accel-Sim's list of copies and kernel files, and finding it in a folder. */
#include "traces/import/accelsim.h"

#include "traces/import/scan.h"

#include <glib/gstdio.h>

static bool is_kernel_name(const char *line)
{
    g_autofree char *first_line = g_strndup(line, strcspn(line, "\r\n"));
    return g_regex_match_simple("(^|/)kernel\\S*\\.trace[gz]?(\\.\\w+)?\\s*$", first_line,
                                G_REGEX_RAW, 0);
}

static bool is_call(const char *line)
{
    return g_str_has_prefix(line, "Memcpy") || g_str_has_prefix(line, "cuda");
}

bool accelsim_is_command(const char *line)
{
    return is_kernel_name(line) || (is_call(line) && line[strcspn(line, ",\r\n ")] == ',');
}

/* People compress and decompress kernel files without editing the list. */
static char *find_kernel_file(const char *list_path, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(list_path);
    char *path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    char *other = g_str_has_suffix(path, ".xz") ? g_strndup(path, strlen(path) - strlen(".xz"))
                                                : g_strconcat(path, ".xz", NULL);
    bool use_other =
        !g_file_test(path, G_FILE_TEST_EXISTS) && g_file_test(other, G_FILE_TEST_EXISTS);
    g_free(use_other ? path : other);
    return use_other ? other : path;
}

static bool read_call(Importer *importer, const char *line, GError **error)
{
    const char *cursor = line;
    bool copies = scan_literal(&cursor, "MemcpyHtoD");
    bool pins = !copies && scan_literal(&cursor, "cudaHostAlloc");
    if ((!copies && !pins && !scan_literal(&cursor, "cudaMalloc")) || g_ascii_isalpha(*cursor)) {
        importer->skipped[SKIP_LIST_COMMAND]++;
        return true;
    }
    TraceItem item = trace_item(ITEM_FILL);
    if (!scan_literal(&cursor, ",") || !scan_hex(&cursor, &item.range.address) ||
        !scan_literal(&cursor, ",") || !scan_decimal(&cursor, &item.range.bytes) ||
        (*cursor && *cursor != ','))
        return fail_input(error, "expected NAME,0xADDRESS,BYTES, not '%.80s'", line);
    if (!trace_item_check(&item, error))
        return false;
    if (item.range.bytes && !copies)
        allocation_finder_add_recorded(importer->allocations, item.range,
                                       pins ? MEMORY_PINNED : MEMORY_DEVICE);
    return !item.range.bytes || !copies || importer_put_copy(importer, item.range, error);
}

static bool is_next_launch_wanted(const Importer *importer)
{
    return importer->launches >= importer->first_wanted &&
           importer->launches <= importer->last_wanted;
}

static bool read_command(Importer *importer, LineReader *list, const char *line, GError **error)
{
    if (!*line || *line == '#')
        return true;
    if (is_call(line))
        return read_call(importer, line, error) || fail_at_line(error, list);
    if (!is_kernel_name(line)) {
        fail_input(error, "expected MemcpyHtoD or a kernel file's name, not '%.80s'", line);
        return fail_at_line(error, list);
    }
    g_autofree char *path = find_kernel_file(line_reader_name(list), line);
    if (!is_next_launch_wanted(importer))
        return accelsim_skip_kernel(importer, path, error);
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    return lines ? accelsim_read_kernel(importer, lines, error) : fail_at_line(error, list);
}

bool accelsim_read_list(Importer *importer, LineReader *lines, GError **error)
{
    GError *read_error = NULL;
    for (char *line; importer->launches < importer->most_launches &&
                     (line = line_reader_next(lines, &read_error));)
        if (!read_command(importer, lines, g_strstrip(line), error))
            return false;
    if (read_error) {
        g_propagate_error(error, read_error);
        return false;
    }
    return importer->has_kernels ||
           fail_input(error, "%s: the list names no kernel file", line_reader_name(lines));
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* The files that match and are not empty, in natural order. */
static GPtrArray *files_matching(const char *folder, const char *pattern)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_pattern_match_simple(pattern, name))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf status;
        if (!g_stat(path, &status) && S_ISREG(status.st_mode) && status.st_size)
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

void accelsim_add_listed_files(const char *list_path, GPtrArray *paths)
{
    g_autoptr(LineReader) lines = line_reader_open(list_path, NULL);
    g_autoptr(GError) error = NULL;
    for (char *line; lines && (line = line_reader_next(lines, &error));) {
        if (!*g_strstrip(line) || *line == '#' || is_call(line))
            continue;
        if (!is_kernel_name(line))
            return;
        char *path = find_kernel_file(list_path, line);
        /* A list that is not read may name files that were deleted. */
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(paths, path);
        else
            g_free(path);
    }
}

void accelsim_add_folder_files(const char *folder, GPtrArray *paths)
{
    g_autofree char *inner = g_build_filename(folder, "traces", NULL);
    for (int depth = 0; depth < 2; depth++) {
        g_autoptr(GPtrArray) found = files_matching(depth ? inner : folder, "kernel*");
        for (guint i = 0; i < found->len; i++) {
            g_ptr_array_add(paths, g_strdup(found->pdata[i]));
            accelsim_add_listed_files(found->pdata[i], paths);
        }
    }
}

static bool read_kernel_files(Importer *importer, const GPtrArray *paths, GError **error)
{
    for (guint i = 0; i < MIN(paths->len, importer->most_launches); i++) {
        bool is_wanted = is_next_launch_wanted(importer);
        g_autoptr(LineReader) lines = is_wanted ? line_reader_open(paths->pdata[i], error) : NULL;
        if (is_wanted ? !lines || !accelsim_read_kernel(importer, lines, error)
                      : !accelsim_skip_kernel(importer, paths->pdata[i], error))
            return false;
    }
    return true;
}

bool accelsim_read_folder(Importer *importer, const char *folder, GError **error)
{
    /* Best first. Grouped files hold what raw ones do, and the raw ones are often deleted. */
    static const char *const patterns[] = {
        "kernelslist.g",      "kernelslist*.g",  "kernelslist",
        "kernelslist_ctx_*",  "kernel-*.tracez", "kernel-*.traceg",
        "kernel-*.traceg.xz", "kernel-*.trace",  "kernel-*.trace.xz"};
    g_autofree char *inner = g_build_filename(folder, "traces", NULL);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(patterns); i++) {
        const char *pattern = patterns[i % G_N_ELEMENTS(patterns)];
        g_autoptr(GPtrArray) paths =
            files_matching(i < G_N_ELEMENTS(patterns) ? folder : inner, pattern);
        if (!paths->len)
            continue;
        if (g_str_has_prefix(pattern, "kernel-")) {
            trace_warn(builder_trace(importer->builder),
                       "%s: found no kernelslist; reading %s in order of number", folder, pattern);
            return read_kernel_files(importer, paths, error);
        }
        if (paths->len > 1)
            return fail_input(error,
                              "%s: there are %u kernel lists, and nothing orders them; "
                              "name one, such as %s",
                              folder, paths->len, (const char *)paths->pdata[0]);
        g_autoptr(LineReader) lines = line_reader_open(paths->pdata[0], error);
        return lines && accelsim_read_list(importer, lines, error);
    }
    return fail_input(error,
                      "%s: expected an Accel-Sim folder, but found no kernelslist.g, kernelslist "
                      "or kernel-N.trace[g] there or in traces/",
                      folder);
}
