#include "models/analytic/learn/forest.h"
#include "sim/random.h"

#include <stdbool.h>
#include <stdlib.h>

#define LEAST_GAIN 1e-12

enum { TREES = 50, LEAST_ROWS_TO_SPLIT = 5, DEEPEST = 64 };

typedef struct {
    double value, target;
} Point;

typedef struct {
    const Samples *training;
    Samples *queries;
    Point *points;
    Random random;
} Grower;

typedef struct {
    size_t *rows, count;
} Subset;

typedef struct {
    size_t column;
    double threshold, gain;
} Split;

static int compare_points(const void *a, const void *b)
{
    const Point *left = a, *right = b;
    int order = (left->value > right->value) - (left->value < right->value);
    return order ? order : (left->target > right->target) - (left->target < right->target);
}

/* The gain is the fall in squared error. */
static void try_column(const Grower *grower, Subset rows, size_t column, double sum, Split *best)
{
    Point *points = grower->points;
    for (size_t i = 0; i < rows.count; i++)
        points[i] = (Point){samples_row(grower->training, rows.rows[i])[column],
                            grower->training->targets[rows.rows[i]]};
    qsort(points, rows.count, sizeof *points, compare_points);
    double left = 0;
    for (size_t i = 1; i < rows.count; i++) {
        left += points[i - 1].target;
        double gain = left * left / (double)i +
                      (sum - left) * (sum - left) / (double)(rows.count - i) -
                      sum * sum / (double)rows.count;
        if (points[i].value > points[i - 1].value && gain > best->gain)
            *best = (Split){column, (points[i - 1].value + points[i].value) / 2, gain};
    }
}

/* Leaves in `all` the rows below the threshold, and returns the others. */
static Subset split_off(const Samples *samples, Subset *all, const Split *split)
{
    size_t end = all->count;
    for (size_t i = 0; i < all->count;) {
        size_t row = all->rows[i];
        if (samples_row(samples, row)[split->column] < split->threshold) {
            i++;
        } else {
            all->rows[i] = all->rows[--all->count];
            all->rows[all->count] = row;
        }
    }
    return (Subset){all->rows + all->count, end - all->count};
}

/* A third of the columns are tried, and more only until one of them splits. */
static void grow(Grower *grower, Subset rows, Subset queries, unsigned depth)
{
    size_t columns = grower->training->columns;
    double sum = 0;
    for (size_t i = 0; i < rows.count; i++)
        sum += grower->training->targets[rows.rows[i]];
    Split best = {.gain = LEAST_GAIN};
    bool may_split = queries.count && rows.count >= LEAST_ROWS_TO_SPLIT && depth < DEEPEST;
    for (size_t tried = 0;
         may_split && tried < (best.gain > LEAST_GAIN ? (columns + 2) / 3 : 2 * columns); tried++)
        try_column(grower, rows, random_below(&grower->random, columns), sum, &best);
    Subset high_rows =
        best.gain > LEAST_GAIN ? split_off(grower->training, &rows, &best) : (Subset){0};
    if (!high_rows.count || !rows.count) {
        for (size_t i = 0; i < queries.count; i++)
            grower->queries->targets[queries.rows[i]] +=
                sum / (double)(rows.count + high_rows.count) / TREES;
        return;
    }
    Subset high_queries = split_off(grower->queries, &queries, &best);
    grow(grower, rows, queries, depth + 1);
    grow(grower, high_rows, high_queries, depth + 1);
}

void forest_predict(const Samples *training, Samples *queries)
{
    g_autofree size_t *rows = g_new(size_t, training->rows), *asked = g_new(size_t, queries->rows);
    g_autofree Point *points = g_new(Point, training->rows);
    Grower grower = {training, queries, points, {1}};
    for (size_t i = 0; i < queries->rows; i++)
        asked[i] = i;
    for (int tree = 0; tree < TREES; tree++) {
        for (size_t i = 0; i < training->rows; i++)
            rows[i] = random_below(&grower.random, training->rows);
        grow(&grower, (Subset){rows, training->rows}, (Subset){asked, queries->rows}, 0);
    }
}
