#include "models/result/tally.h"

#include "models/result/fields.h"
#include "models/result/result.h"

#include <math.h>
#include <stdlib.h>

/* A mark has the first of these. Allocations come last, since more may be made. */
static const char *const sections[] = {
    "time_ns",     "kernel_time_ns", "accesses", "faults", "migration", "evictions",  "job_time_ns",
    "moved.bytes", "stalls",         "driver",   "tlb",    "prefetch",  "energy",     "job",
    "counters",    "instructions",   "gpus",     "links",  "traffic",   "allocations"};
enum { MARK_SECTIONS = 6 };

/* These do not go on growing at the rate that they have. */
static const char *const levels[] = {"peak_used_bytes", "footprint_bytes", NULL};

typedef struct {
    Tally *read;        /* the figures go into this, */
    const Tally *added; /* or these are added to them */
    guint position;
} Walk;

static void visit_number(Walk *walk, json_t *number, guint position)
{
    if (walk->read) {
        g_array_set_size(walk->read, MAX(walk->read->len, position + 1));
        g_array_index(walk->read, double, position) = json_number_value(number);
    } else if (walk->added && position < walk->added->len) {
        double extra = round(g_array_index(walk->added, double, position));
        json_integer_set(number,
                         MAX(0, json_integer_value(number) + (json_int_t)MIN(extra, 0x1p61)));
    }
}

static void visit(Walk *walk, json_t *value)
{
    const char *key = NULL;
    json_t *member = NULL;
    if (json_is_integer(value))
        visit_number(walk, value, walk->position++);
    for (size_t i = 0; i < json_array_size(value); i++)
        visit(walk, json_array_get(value, i));
    json_object_foreach (value, key, member)
        if (!g_strv_contains(levels, key))
            visit(walk, member);
}

static guint processor_index(const char *name)
{
    return g_str_equal(name, "cpu") ? 0 : 1 + (guint)strtoul(name + strlen("gpu"), NULL, 10);
}

/* The list has only the pairs that have had traffic, so each gets a fixed place. */
static void visit_traffic(Walk *walk, const json_t *pairs, guint processors)
{
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        guint position =
            walk->position + 2 * (processor_index(json_text_at(pair, "from")) * processors +
                                  processor_index(json_text_at(pair, "to")));
        visit_number(walk, json_at(pair, "remote_bytes"), position);
        visit_number(walk, json_at(pair, "copied_bytes"), position + 1);
    }
    walk->position += 2 * processors * processors;
}

/* An allocation's size is no count, though the bytes that it moved are. */
static void visit_allocations(Walk *walk, const json_t *allocations)
{
    const char *key = NULL;
    json_t *member = NULL;
    for (size_t i = 0; i < json_array_size(allocations); i++)
        json_object_foreach (json_array_get(allocations, i), key, member)
            if (!g_str_equal(key, "bytes"))
                visit(walk, member);
}

static void visit_sections(Walk walk, const json_t *result, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        json_t *section = json_at(result, sections[i]);
        if (g_str_equal(sections[i], "traffic"))
            visit_traffic(&walk, section, 1 + (guint)json_array_size(json_at(result, "gpus")));
        else if (g_str_equal(sections[i], "allocations"))
            visit_allocations(&walk, section);
        else
            visit(&walk, section);
    }
}

Tally *tally_new(void)
{
    return g_array_new(FALSE, TRUE, sizeof(double));
}

Tally *tally_take(const ResultSources *sources, uint64_t time_ps)
{
    g_autoptr(json_t) figures = result_so_far_json(sources, time_ps);
    Tally *tally = tally_new();
    visit_sections((Walk){.read = tally}, figures, G_N_ELEMENTS(sections));
    return tally;
}

void tally_add(Tally *sum, const Tally *term, double factor)
{
    g_array_set_size(sum, MAX(sum->len, term->len));
    for (guint i = 0; i < term->len; i++)
        g_array_index(sum, double, i) += factor * g_array_index(term, double, i);
}

double tally_time_ns(const Tally *tally)
{
    return tally->len ? g_array_index(tally, double, 0) : 0;
}

/* The launches that were skipped share their pages as those that were not. */
static void scale_sharing(json_t *result, double factor)
{
    const json_t *list = json_at(result, "sharing.accesses_by_gpus");
    for (size_t i = 0; i < json_array_size(list); i++)
        json_integer_set(json_array_get(list, i),
                         (json_int_t)round(json_number_value(json_array_get(list, i)) * factor));
}

void tally_add_to_result(const Tally *tally, json_t *result)
{
    double accesses = json_number_at(result, "accesses.total");
    visit_sections((Walk){.added = tally}, result, G_N_ELEMENTS(sections));
    scale_sharing(result, json_number_at(result, "accesses.total") / MAX(accesses, 1));
    const json_t *links = json_at(result, "links");
    for (size_t i = 0; i < json_array_size(links); i++)
        put_ratio(json_array_get(links, i), "utilisation",
                  json_number_at(json_array_get(links, i), "busy_ns"),
                  json_number_at(result, "time_ns"));
}

void tally_add_to_mark(const Tally *tally, json_t *mark)
{
    visit_sections((Walk){.added = tally}, mark, MARK_SECTIONS);
}
