#include "studies/predict/observations.h"

#include "models/analytic/kernel/bsp.h"
#include "models/analytic/learn/learner.h"
#include "sim/io/json_path.h"

#include <math.h>
#include <string.h>

enum { LEARNING_SCHEMA = 1, MOST_MACHINES = 200, MOST_ROWS_IN_GROUP = 20000 };

/* BSP is scored twice: with lambda fitted on the machine itself, and taken from the others. */
enum { MODEL_BSP_FITTED = LEARNERS, MODEL_BSP, MODELS };

typedef struct {
    double times_ns[MODELS]; /* 0 where a model has no answer */
    double lambda;
} Estimate;

typedef struct {
    const Observations *all;
    Estimate *estimates; /* by row */
    GArray *rows;        /* of the group in hand */
} Study;

Observations *observations_new(const char *name, const char *group_kind)
{
    Observations *observations = g_new(Observations, 1);
    *observations = (Observations){g_utf8_make_valid(name, -1),
                                   group_kind,
                                   g_ptr_array_new_with_free_func(g_free),
                                   g_ptr_array_new_with_free_func(g_free),
                                   g_string_chunk_new(1024),
                                   json_array(),
                                   false};
    return observations;
}

void observations_free(Observations *observations)
{
    g_free(observations->name);
    g_ptr_array_unref(observations->features);
    g_ptr_array_unref(observations->rows);
    g_string_chunk_free(observations->strings);
    json_decref(observations->warnings);
    g_free(observations);
}

/* Names are interned, and so compared by address. */
Observation *observations_add(Observations *observations, const char *machine, const char *group)
{
    Observation *row = g_malloc0(sizeof *row + observations->features->len * sizeof(double));
    row->machine = g_string_chunk_insert_const(observations->strings, machine);
    row->group = g_string_chunk_insert_const(observations->strings, group);
    g_ptr_array_add(observations->rows, row);
    return row;
}

static const Observation *row_at(const Study *study, guint place)
{
    return study->all->rows->pdata[g_array_index(study->rows, guint, place)];
}

static Estimate *estimate_at(const Study *study, guint place)
{
    return &study->estimates[g_array_index(study->rows, guint, place)];
}

/* With no machine held out, the rows asked about are those with no time. */
static bool is_asked(const Observation *row, const char *held_out)
{
    return held_out ? row->machine == held_out && row->time_ns > 0 : !(row->time_ns > 0);
}

static void learn_fold(const Study *study, const char *held_out)
{
    size_t columns = study->all->features->len;
    g_auto(Samples) training = samples_new(study->rows->len, columns);
    g_auto(Samples) queries = samples_new(study->rows->len, columns);
    training.rows = queries.rows = 0;
    for (guint i = 0; i < study->rows->len; i++) {
        const Observation *row = row_at(study, i);
        Samples *samples = is_asked(row, held_out) ? &queries : row->time_ns > 0 ? &training : NULL;
        if (!samples)
            continue;
        for (size_t column = 0; column < columns; column++)
            samples_row(samples, samples->rows)[column] = log2(1 + row->features[column]);
        samples->sources[samples->rows] = row->machine;
        samples->targets[samples->rows++] = log2(MAX(row->time_ns, 1));
    }
    for (Learner learner = 0; training.rows && queries.rows && learner < LEARNERS; learner++) {
        learner_predict(learner, &training, &queries);
        for (guint i = 0, query = 0; i < study->rows->len; i++)
            if (is_asked(row_at(study, i), held_out))
                estimate_at(study, i)->times_ns[learner] = exp2(queries.targets[query++]);
    }
}

/* Of the machine's own rows or of all the others'; 0 if there are none. */
static double lambda_of(const Study *study, const char *machine, bool from_own)
{
    g_autofree double *ratios = g_new(double, study->rows->len);
    size_t count = 0;
    for (guint i = 0; i < study->rows->len; i++) {
        const Observation *row = row_at(study, i);
        if ((row->machine == machine) == from_own && row->time_ns > 0 && row->bsp_ns > 0)
            ratios[count++] = row->bsp_ns / row->time_ns;
    }
    return count ? bsp_fit_lambda(ratios, count) : 0;
}

static void fit_bsp(const Study *study, const char *machine)
{
    double own = lambda_of(study, machine, true);
    double borrowed = study->all->knows_cores ? lambda_of(study, machine, false) : 0;
    for (guint i = 0; i < study->rows->len; i++) {
        const Observation *row = row_at(study, i);
        if (row->machine != machine)
            continue;
        estimate_at(study, i)->lambda = own;
        estimate_at(study, i)->times_ns[MODEL_BSP_FITTED] = own > 0 ? row->bsp_ns / own : 0;
        estimate_at(study, i)->times_ns[MODEL_BSP] = borrowed > 0 ? row->bsp_ns / borrowed : 0;
    }
}

static const char *model_name(unsigned model)
{
    return model < LEARNERS ? learner_names[model] : model == MODEL_BSP ? "bsp" : "bsp_fitted";
}

/* Mean relative errors over the timed rows of a machine and a group; null is any. */
static json_t *errors_json(const Study *study, const char *machine, const char *group)
{
    json_t *errors = json_object();
    for (unsigned model = 0; model < MODELS; model++) {
        double sum = 0, count = 0;
        for (guint i = 0; i < study->all->rows->len; i++) {
            const Observation *row = study->all->rows->pdata[i];
            double estimate_ns = study->estimates[i].times_ns[model];
            if (row->time_ns > 0 && estimate_ns > 0 && (!machine || row->machine == machine) &&
                (!group || row->group == group)) {
                sum += fabs(estimate_ns / row->time_ns - 1);
                count++;
            }
        }
        if (count > 0)
            json_object_set_new(errors, model_name(model), json_real(sum / count));
    }
    return errors;
}

static json_t *group_json(const Study *study, const char *group)
{
    json_t *lambdas = json_object();
    for (guint i = 0; study->all->knows_cores && i < study->rows->len; i++)
        if (estimate_at(study, i)->lambda > 0)
            json_object_set_new(lambdas, row_at(study, i)->machine,
                                json_real(estimate_at(study, i)->lambda));
    return json_pack("{s:s, s:o, s:o}", "name", group, "mean_errors",
                     errors_json(study, NULL, group), "lambdas", lambdas);
}

/* Each machine is scored by a model of the others, so a group needs times on two. */
static void warn_if_unscored(const Study *study, const GPtrArray *groups, const json_t *group)
{
    const char *name = json_text_at(group, "name"), *twin = NULL;
    if (json_at(json_at(group, "mean_errors"), learner_names[0]))
        return;
    for (guint i = 0; i < groups->len; i++)
        if (!g_ascii_strcasecmp(groups->pdata[i], name) && strcmp(groups->pdata[i], name) != 0)
            twin = groups->pdata[i];
    g_autofree char *line = row_at(study, 0)->line
                                ? g_strdup_printf(" (line %" PRIu64 ")", row_at(study, 0)->line)
                                : g_strdup("");
    g_autofree char *hint = twin ? g_strdup_printf("; is it '%s'?", twin) : g_strdup("");
    json_array_append_new(
        study->all->warnings,
        json_sprintf("the %s '%s'%s has times on fewer than two machines, so it is not scored%s",
                     study->all->group_kind, name, line, hint));
}

static json_t *predictions_json(const Study *study)
{
    json_t *predictions = json_array();
    for (guint i = 0; i < study->all->rows->len; i++) {
        const Observation *row = study->all->rows->pdata[i];
        if (row->time_ns > 0)
            continue;
        json_t *times = json_object();
        for (unsigned model = 0; model < MODELS; model++)
            if (study->estimates[i].times_ns[model] > 0)
                json_object_set_new(times, model_name(model),
                                    json_integer((json_int_t)round(
                                        MIN(study->estimates[i].times_ns[model], 0x1p62))));
        json_array_append_new(predictions, json_pack("{s:I, s:s, s:s, s:o}", "line",
                                                     (json_int_t)row->line, "machine", row->machine,
                                                     "group", row->group, "times_ns", times));
    }
    return predictions;
}

static void add_name(GPtrArray *names, GHashTable *seen, const char *name)
{
    if (g_hash_table_add(seen, GSIZE_TO_POINTER((gsize)name)))
        g_ptr_array_add(names, GSIZE_TO_POINTER((gsize)name));
}

static bool study_group(const Study *study, const char *group, const GPtrArray *machines,
                        GError **error)
{
    g_array_set_size(study->rows, 0);
    for (guint i = 0; i < study->all->rows->len; i++)
        if (((const Observation *)study->all->rows->pdata[i])->group == group)
            g_array_append_val(study->rows, i);
    if (study->rows->len > MOST_ROWS_IN_GROUP)
        return fail_input(error, "%s: the %s '%.80s' has more than the limit of %d rows",
                          study->all->name, study->all->group_kind, group, MOST_ROWS_IN_GROUP);
    for (guint i = 0; i < machines->len; i++) {
        learn_fold(study, machines->pdata[i]);
        fit_bsp(study, machines->pdata[i]);
    }
    learn_fold(study, NULL);
    return true;
}

json_t *observations_learn(const Observations *observations, GError **error)
{
    g_autoptr(GPtrArray) machines = g_ptr_array_new(), groups = g_ptr_array_new();
    g_autoptr(GHashTable) seen_machines = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen_groups = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < observations->rows->len; i++) {
        const Observation *row = observations->rows->pdata[i];
        add_name(machines, seen_machines, row->machine);
        add_name(groups, seen_groups, row->group);
    }
    if (machines->len > MOST_MACHINES) {
        fail_input(error, "%s: %u machines are more than the limit of %d", observations->name,
                   machines->len, MOST_MACHINES);
        return NULL;
    }
    g_autofree Estimate *estimates = g_new0(Estimate, observations->rows->len);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(guint));
    Study study = {observations, estimates, rows};
    g_autoptr(json_t) by_group = json_array(), by_machine = json_array(), features = json_array();
    for (guint i = 0; i < groups->len; i++) {
        if (!study_group(&study, groups->pdata[i], machines, error))
            return NULL;
        json_array_append_new(by_group, group_json(&study, groups->pdata[i]));
        warn_if_unscored(&study, groups, json_array_get(by_group, i));
    }
    for (guint i = 0; i < machines->len; i++) {
        g_autoptr(json_t) errors = errors_json(&study, machines->pdata[i], NULL);
        if (json_object_size(errors))
            json_array_append_new(by_machine, json_pack("{s:s, s:O}", "name", machines->pdata[i],
                                                        "mean_errors", errors));
    }
    g_autoptr(json_t) errors = errors_json(&study, NULL, NULL);
    if (!json_object_get(errors, learner_names[0])) {
        fail_input(error,
                   "%s: models are scored on a machine that they have not seen, so some %s "
                   "needs times on at least two",
                   observations->name, observations->group_kind);
        return NULL;
    }
    for (guint i = 0; i < observations->features->len; i++)
        json_array_append_new(features, json_string(observations->features->pdata[i]));
    return json_pack("{s:i, s:s, s:s, s:i, s:O, s:s, s:O, s:O, s:O, s:o, s:O}", "schema",
                     LEARNING_SCHEMA, "version", UMSIM_VERSION, "source", observations->name,
                     "rows", observations->rows->len, "features", features, "grouped_by",
                     observations->group_kind, "mean_errors", errors, "machines", by_machine,
                     "groups", by_group, "predictions", predictions_json(&study), "warnings",
                     observations->warnings);
}
