#include "cli/outputs.h"

#include "sim/io/claimed_outputs.h"
#include "sim/io/output_file.h"
#include "studies/sweep/folder.h"
#include "traces/trace_file.h"

#include <stdlib.h>
#include <string.h>

/* The file need not exist yet, but links to it or to its folder are followed. */
static char *real_name(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *whole = realpath(path, NULL), *real_folder = realpath(folder, NULL);
    return whole ? g_steal_pointer(&whole)
                 : g_build_filename(real_folder ? real_folder : folder, name, NULL);
}

static bool are_one_file(const char *path, const char *other)
{
    g_autofree char *first = real_name(path), *second = real_name(other);
    return !strcmp(first, second) && strcmp(first, "/dev/null") != 0;
}

static bool check_output(const Output *output, GError **error)
{
    const char *path = output->path;
    if (!*path)
        return fail_input(error, "%s needs a file name", output->option);
    if (!strcmp(path, "-"))
        return true;
    if (!output->is_trace && file_holds_trace(path))
        return fail_input(error, "%s: this is a trace, and %s would overwrite it", path,
                          output->option);
    if (folder_owns_file(path))
        return fail_input(error, "%s: this is part of a sweep's results, and %s would overwrite it",
                          path, output->option);
    return output_file_check(path, error);
}

bool outputs_check(const Output *outputs, size_t count, char *const *operands, GError **error)
{
    const Output *end = outputs + count;
    for (const Output *output = outputs; output < end; output++) {
        if (output->path && !check_output(output, error))
            return false;
        for (const Output *other = outputs; output->path && other < output; other++)
            if (other->path && are_one_file(other->path, output->path))
                return fail_input(error, "%s and %s name the same file", other->option,
                                  output->option);
    }
    for (const Output *output = outputs; output < end; output++)
        if (output->path && strcmp(output->path, "-") != 0)
            output_claim(output->path, output->option);
    for (; operands && *operands; operands++)
        if (!input_check_unclaimed(*operands, error))
            return false;
    return true;
}
