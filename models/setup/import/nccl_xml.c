#include "models/setup/import/nccl_xml.h"

#include <string.h>

#define CLASS_GPU "0x03"
#define CLASS_CPU "0x068001"

enum { MOST_NVLINKS = 1024, MOST_PCI_DEVICES = 4096, USUAL_LANES = 16, SLOWEST_REAL_GT_PER_S = 8 };

typedef struct {
    char bus[32];
    int device; /* every PCI device is a switch, until wiring_simplify */
} Gpu;

typedef struct {
    int device;
    char target[32];
    unsigned count;
} PeerLink;

typedef struct {
    Wiring *wiring;
    GArray *gpus, *peer_links; /* a link with no target leads to a switch */
    unsigned sockets;
    int device; /* whose element is open */
    char *host;
    bool has_gpu_elements;
} Reader;

typedef struct {
    const char **names, **values;
} Attributes;

bool starts_like_xml(const char *head)
{
    head += g_str_has_prefix(head, "\ufeff") ? strlen("\ufeff") : 0;
    return head[strspn(head, " \t\r\n")] == '<';
}

static const char *attribute(Attributes attributes, const char *name)
{
    for (size_t i = 0; attributes.names[i]; i++)
        if (!strcmp(attributes.names[i], name))
            return attributes.values[i];
    return "";
}

/* As NCCL does, this takes a width of 0 for 16. Virtual machines give their bridges made-up speeds.
 */
static uint64_t pcie_bandwidth(Attributes attributes, bool *is_virtual)
{
    double gt_per_s = g_ascii_strtod(attribute(attributes, "link_speed"), NULL);
    uint64_t lanes = g_ascii_strtoull(attribute(attributes, "link_width"), NULL, 10);
    *is_virtual = gt_per_s > 0 && gt_per_s < SLOWEST_REAL_GT_PER_S;
    if (!(gt_per_s >= SLOWEST_REAL_GT_PER_S && gt_per_s <= 1024) || lanes > 1024)
        return 0;
    /* Sixteen lanes at 8 GT/s carry 15.75 GB/s. */
    return (uint64_t)gt_per_s * (lanes ? lanes : USUAL_LANES) *
           (UINT64_C(15750000000) / 8 / USUAL_LANES);
}

static bool open_cpu(Reader *reader, Attributes attributes, GError **error)
{
    const char *host = attribute(attributes, "host_hash");
    reader->sockets++;
    reader->host = reader->host || !*host ? reader->host : g_strdup(host);
    return !*host || !strcmp(host, reader->host) ||
           fail_input(error, "this <cpu> is of a second host, and a system is one machine");
}

static bool open_pci(Reader *reader, Attributes attributes, GError **error)
{
    Wiring *wiring = reader->wiring;
    bool is_virtual = false;
    if (wiring->switches->len == MOST_PCI_DEVICES)
        return fail_input(error, "more PCI devices than the limit of %d", MOST_PCI_DEVICES);
    reader->device = wiring_add_switch(wiring, (PcieNode){reader->device, reader->sockets,
                                                          pcie_bandwidth(attributes, &is_virtual)});
    bool is_gpu = g_str_has_prefix(attribute(attributes, "class"), CLASS_GPU);
    wiring->has_virtual_pcie_links |=
        is_virtual && !g_str_has_prefix(attribute(attributes, "class"), "0x02");
    if (!is_gpu)
        return true;
    Gpu gpu = {.device = reader->device};
    g_strlcpy(gpu.bus, attribute(attributes, "busid"), sizeof gpu.bus);
    return g_array_append_val(reader->gpus, gpu)->len <= TRACE_MOST_GPUS ||
           fail_input(error, "more GPUs than the limit of %d", TRACE_MOST_GPUS);
}

static bool open_link(Reader *reader, Attributes attributes, GError **error)
{
    const char *class = attribute(attributes, "tclass");
    guint64 count = 0;
    if (!g_ascii_string_to_unsigned(attribute(attributes, "count"), 10, 0, MOST_NVLINKS, &count,
                                    NULL))
        return fail_input(error, "a link needs a count from 0 to %d", MOST_NVLINKS);
    PeerLink link = {.device = reader->device, .count = (unsigned)count};
    if (g_str_has_prefix(class, CLASS_GPU))
        g_strlcpy(link.target, attribute(attributes, "target"), sizeof link.target);
    if (!strcmp(class, CLASS_CPU))
        reader->wiring->has_link_to_cpu = true;
    else
        g_array_append_val(reader->peer_links, link);
    return true;
}

static void open_element(GMarkupParseContext *context, const char *name, const char **names,
                         const char **values, void *user, GError **error)
{
    Reader *reader = user;
    Attributes attributes = {names, values};
    if (!g_markup_parse_context_get_element_stack(context)->next && strcmp(name, "system") != 0)
        fail_input(error, "NCCL's topology starts with <system>, not <%.40s>", name);
    else if (!strcmp(name, "cpu"))
        open_cpu(reader, attributes, error);
    else if (!strcmp(name, "pci"))
        open_pci(reader, attributes, error);
    else if (!strcmp(name, "nvlink"))
        open_link(reader, attributes, error);
    else if (!strcmp(name, "xgmi"))
        fail_input(
            error,
            "this is a machine of AMD's, whose links are not imported; see the preset mi250x");
    else if (!strcmp(name, "c2c"))
        reader->wiring->has_link_to_cpu = true;
    else if (!strcmp(name, "gpu")) {
        reader->has_gpu_elements = true;
        reader->wiring->compute_capability =
            (unsigned)g_ascii_strtoull(attribute(attributes, "sm"), NULL, 10);
    }
}

static void close_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *name, void *user,
                          GError **error G_GNUC_UNUSED)
{
    Reader *reader = user;
    if (!strcmp(name, "pci"))
        reader->device = wiring_switch(reader->wiring, reader->device)->parent;
}

static bool parse(Reader *reader, LineReader *lines, GError **error)
{
    static const GMarkupParser parser = {.start_element = open_element,
                                         .end_element = close_element};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, reader, NULL);
    g_autoptr(GError) cause = NULL;
    GError *read_error = NULL;
    for (char *line; !cause && (line = line_reader_next(lines, &read_error));)
        if (g_markup_parse_context_parse(context, blank_no_break_spaces(line), -1, &cause))
            g_markup_parse_context_parse(context, "\n", 1, &cause);
    if (read_error) {
        g_propagate_error(error, read_error);
        return false;
    }
    if (!cause && g_markup_parse_context_end_parse(context, &cause))
        return true;
    fail_input(error, "%s", cause->message);
    return fail_at_line(error, lines);
}

static int compare_by_bus(const void *a, const void *b)
{
    return g_ascii_strcasecmp(((const Gpu *)a)->bus, ((const Gpu *)b)->bus);
}

/* A dump has only the GPUs of its job, so some links lead to none that it lists. */
static void add_links_of(const Reader *reader, unsigned gpu)
{
    Wiring *wiring = reader->wiring;
    const Gpu *gpus = &g_array_index(reader->gpus, Gpu, 0);
    for (guint i = 0; i < reader->peer_links->len; i++) {
        const PeerLink *link = &g_array_index(reader->peer_links, PeerLink, i);
        if (link->device != gpus[gpu].device)
            continue;
        if (!*link->target)
            wiring->nvlinks_to_switch[gpu] += link->count;
        for (unsigned peer = 0; *link->target && peer < wiring->gpu_count; peer++)
            if (peer != gpu && !g_ascii_strcasecmp(gpus[peer].bus, link->target))
                wiring->nvlinks[gpu][peer] = wiring->nvlinks[peer][gpu] = link->count;
    }
}

bool nccl_xml_read(LineReader *lines, Wiring *wiring, GError **error)
{
    g_autoptr(GArray) gpus = g_array_new(FALSE, FALSE, sizeof(Gpu));
    g_autoptr(GArray) peer_links = g_array_new(FALSE, FALSE, sizeof(PeerLink));
    Reader reader = {.wiring = wiring, .gpus = gpus, .peer_links = peer_links, .device = NO_SWITCH};
    bool parsed = parse(&reader, lines, error);
    g_free(reader.host);
    if (!parsed || !gpus->len)
        return fail_input(error,
                          "%s: it lists no GPU: no <pci> has a class that starts with " CLASS_GPU,
                          line_reader_name(lines));
    g_array_sort(gpus, compare_by_bus);
    wiring->gpu_count = gpus->len;
    wiring->omits_nvlinks = !reader.has_gpu_elements && !peer_links->len;
    for (unsigned gpu = 0; gpu < gpus->len; gpu++) {
        int device = g_array_index(gpus, Gpu, gpu).device;
        wiring->gpus[gpu] = (PcieNode){device, wiring_switch(wiring, device)->socket, 0};
        add_links_of(&reader, gpu);
    }
    return true;
}
