#include "models/setup/import/smi_matrix.h"

#include <string.h>

enum { MOST_DEVICES = 256, MOST_NVLINKS = 1024 };

/* What lies between two devices, nearest first. An NVLink hides the PCIe path. */
typedef enum { PATH_SELF, PATH_SWITCH, PATH_SWITCHES, PATH_SOCKET, PATH_SOCKETS, PATH_NVLINK } Path;

typedef struct {
    Wiring *wiring;
    GStrv devices; /* null until the heading is read. The GPUs come first, then network cards. */
    unsigned device_count, rows;
    uint8_t paths[TRACE_MOST_GPUS][MOST_DEVICES];
    char *affinities[TRACE_MOST_GPUS]; /* each GPU's CPUs; null if they are not given */
} Matrix;

bool starts_like_smi_matrix(const char *head)
{
    /* In an INI file it can stand only after a comment's mark, an equals sign or a bracket. */
    return g_regex_match_simple("(*ANYCRLF)^[^=#;[\r\n]*\\b(GPU0\\b[^=\r\n]*$|gpu0\\s+x\\s)", head,
                                G_REGEX_MULTILINE | G_REGEX_RAW, 0) &&
           !g_regex_match_simple("(*ANYCRLF)^\\s*connect\\s*=", head,
                                 G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* The heading is underlined, even in a file. Pasted, it may keep the codes without their ESC. */
static GStrv words_of(char *line)
{
    g_autofree char *valid = g_utf8_make_valid(blank_no_break_spaces(line), -1);
    g_auto(GStrv) parts =
        g_regex_split_simple("\\s|(?:\\e|\ufffd|\\^\\[)?\\[\\d+m|\ufeff", valid, 0, 0);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **part = parts; *part; part++) {
        g_autofree char *word = g_ascii_strup(*part, -1);
        if (*word)
            g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}

static bool is_gpu(const char *word)
{
    return g_str_has_prefix(word, "GPU") && g_ascii_isdigit(word[strlen("GPU")]);
}

static bool read_heading(Matrix *matrix, GStrv words, GError **error)
{
    unsigned *gpus = &matrix->wiring->gpu_count, *count = &matrix->device_count;
    if (words[1] && !strcmp(words[1], "X"))
        return fail_input(error, "the heading of the matrix must come before its rows");
    matrix->devices = g_strdupv(words);
    while (words[*count] && strcmp(words[*count], "CPU") != 0 && *words[*count] != '#')
        ++*count;
    while (*gpus < *count && is_gpu(words[*gpus]))
        ++*gpus;
    return (*gpus <= TRACE_MOST_GPUS && *count <= MOST_DEVICES) ||
           fail_input(error, "more than the limit of %d GPUs, or of %d devices", TRACE_MOST_GPUS,
                      MOST_DEVICES);
}

static bool parse_path(const char *word, uint8_t *path, unsigned *nvlinks, GError **error)
{
    /* Older drivers say SOC for SYS. */
    static const char *const names[] = {"X", "PIX", "PXB", "PHB", "NODE", "SYS", "SOC", NULL};
    static const Path paths[] = {PATH_SELF,   PATH_SWITCH,  PATH_SWITCHES, PATH_SOCKET,
                                 PATH_SOCKET, PATH_SOCKETS, PATH_SOCKETS};
    guint64 count = 0;
    if (g_str_has_prefix(word, "NV") &&
        g_ascii_string_to_unsigned(word + 2, 10, 1, MOST_NVLINKS, &count, NULL)) {
        *path = PATH_NVLINK;
        *nvlinks = (unsigned)count;
        return true;
    }
    for (size_t i = 0; names[i]; i++)
        if (!strcmp(word, names[i])) {
            *path = (uint8_t)paths[i];
            return true;
        }
    return fail_input(
        error,
        "'%.40s' is none of X, PIX, PXB, PHB, NODE, SYS and NV#, which 'nvidia-smi topo -m' prints",
        word);
}

static bool read_row(Matrix *matrix, GStrv words, GError **error)
{
    Wiring *wiring = matrix->wiring;
    unsigned gpu = matrix->rows++;
    if (strcmp(words[0], matrix->devices[gpu]) != 0)
        return fail_input(error, "expected the row of %.40s, not '%.40s'", matrix->devices[gpu],
                          words[0]);
    if (g_strv_length(words) <= matrix->device_count)
        return fail_input(error, "the row has %u cells, and the heading names %u devices",
                          g_strv_length(words) - 1, matrix->device_count);
    for (unsigned other = 0; other < matrix->device_count; other++) {
        unsigned nvlinks = 0;
        if (!parse_path(words[1 + other], &matrix->paths[gpu][other], &nvlinks, error))
            return false;
        if ((matrix->paths[gpu][other] == PATH_SELF) != (other == gpu))
            return fail_input(error, "X belongs under %.40s alone", words[0]);
        if (other < gpu && (matrix->paths[gpu][other] != matrix->paths[other][gpu] ||
                            nvlinks != wiring->nvlinks[other][gpu]))
            return fail_input(error, "this row and that of %.40s disagree on the path between them",
                              matrix->devices[other]);
        if (other < wiring->gpu_count)
            wiring->nvlinks[gpu][other] = nvlinks;
    }
    const char *affinity = words[1 + matrix->device_count];
    matrix->affinities[gpu] = affinity && g_ascii_isdigit(*affinity) ? g_strdup(affinity) : NULL;
    return true;
}

static bool read_lines(Matrix *matrix, LineReader *lines, GError **error)
{
    GError *cause = NULL;
    for (char *line; (line = line_reader_next(lines, &cause));) {
        g_auto(GStrv) words = words_of(line);
        if (!words[0] || *words[0] == '#' || (!matrix->devices && strcmp(words[0], "GPU0") != 0))
            continue;
        if (!(matrix->devices ? read_row : read_heading)(matrix, words, error))
            return fail_at_line(error, lines);
        if (matrix->rows == matrix->wiring->gpu_count)
            return true;
    }
    if (cause) {
        g_propagate_error(error, cause);
        return false;
    }
    fail_input(error, "the file ends after %u of its %u GPUs", matrix->rows,
               matrix->wiring->gpu_count);
    return fail_at_line(error, lines);
}

/* Where an NVLink hides the path between two GPUs, a device that is near both gives it away. */
static bool are_within(const Matrix *matrix, unsigned gpu, unsigned other, Path path)
{
    if (matrix->paths[gpu][other] != PATH_NVLINK)
        return matrix->paths[gpu][other] <= path;
    for (unsigned device = 0; device < matrix->device_count; device++)
        if (matrix->paths[gpu][device] <= path && matrix->paths[other][device] <= path)
            return true;
    return false;
}

static bool fits_socket(const Matrix *matrix, unsigned gpu, unsigned socket)
{
    for (unsigned other = 0; other < gpu; other++)
        if (matrix->wiring->gpus[other].socket == socket &&
            (matrix->paths[gpu][other] == PATH_SOCKETS ||
             g_strcmp0(matrix->affinities[gpu], matrix->affinities[other])))
            return false;
    return true;
}

/* Each GPU hangs on a switch that hangs on another. wiring_simplify drops those that nobody shares.
 */
static void place_gpu(const Matrix *matrix, unsigned gpu)
{
    Wiring *wiring = matrix->wiring;
    PcieNode node = {.parent = NO_SWITCH};
    int outer = NO_SWITCH;
    bool has_witness = false;
    while (!fits_socket(matrix, gpu, node.socket))
        node.socket++;
    for (unsigned other = 0; other < gpu; other++) {
        if (wiring->gpus[other].socket != node.socket)
            continue;
        if (are_within(matrix, gpu, other, PATH_SWITCH))
            node.parent = wiring->gpus[other].parent;
        if (are_within(matrix, gpu, other, PATH_SWITCHES))
            outer = wiring_switch(wiring, wiring->gpus[other].parent)->parent;
    }
    for (unsigned device = 0; device < matrix->device_count; device++)
        has_witness |= device != gpu && matrix->paths[gpu][device] <= PATH_SWITCHES;
    for (unsigned other = 0; other < gpu; other++)
        wiring->hides_pcie_switches |= !has_witness && wiring->nvlinks[gpu][other] &&
                                       wiring->gpus[other].socket == node.socket;
    if (outer == NO_SWITCH)
        outer = wiring_add_switch(wiring, (PcieNode){NO_SWITCH, node.socket, 0});
    if (node.parent == NO_SWITCH)
        node.parent = wiring_add_switch(wiring, (PcieNode){outer, node.socket, 0});
    wiring->gpus[gpu] = node;
}

bool smi_matrix_read(LineReader *lines, Wiring *wiring, GError **error)
{
    g_autofree Matrix *matrix = g_new0(Matrix, 1);
    matrix->wiring = wiring;
    wiring->may_hide_nvswitch = true;
    bool valid = read_lines(matrix, lines, error);
    for (unsigned gpu = 0; valid && gpu < wiring->gpu_count; gpu++)
        place_gpu(matrix, gpu);
    for (unsigned gpu = 0; gpu < TRACE_MOST_GPUS; gpu++)
        g_free(matrix->affinities[gpu]);
    g_strfreev(matrix->devices);
    return valid;
}
