#include "studies/validate/plot.h"

#include "sim/io/json_path.h"
#include "sim/io/output_file.h"
#include "sim/units.h"

#include <math.h>
#include <string.h>

enum { SIDE = 520, LEFT = 76, TOP = 20, RIGHT = 30, BOTTOM = 52 };

static const double band = 0.3;

typedef struct {
    const json_t *row;
    double measured, simulated; /* decimal logarithms of picoseconds */
} Point;

typedef struct {
    FILE *out;
    int least, most; /* decades */
} Axes;

static double x_of(const Axes *axes, double decade)
{
    return LEFT + SIDE * (decade - axes->least) / (axes->most - axes->least);
}

static double y_of(const Axes *axes, double decade)
{
    return TOP + SIDE + LEFT - x_of(axes, decade);
}

static GArray *collect_points(const json_t *rows, Axes *axes)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(Point));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *one = g_strconcat("1", json_text_at(row, "unit"), NULL);
        uint64_t unit_ps = 0;
        if (!quantity_parse(one, UNIT_TIME, &unit_ps, NULL) ||
            json_number_at(row, "simulated") <= 0 ||
            !strcmp(json_text_at(row, "status"), "reported"))
            continue;
        Point point = {row, log10(json_number_at(row, "measured") * (double)unit_ps),
                       log10(json_number_at(row, "simulated") * (double)unit_ps)};
        int least = (int)floor(fmin(point.measured, point.simulated));
        int most = (int)floor(fmax(point.measured, point.simulated)) + 1;
        axes->least = points->len ? MIN(axes->least, least) : least;
        axes->most = points->len ? MAX(axes->most, most) : most;
        g_array_append_val(points, point);
    }
    return points;
}

static void draw_axes(const Axes *axes)
{
    FILE *out = axes->out;
    for (int decade = axes->least; decade <= axes->most; decade++) {
        g_autofree char *label = quantity_describe(pow(10, decade), UNIT_TIME);
        double x = x_of(axes, decade), y = y_of(axes, decade);
        fprintf(out, "<path d='M%.1f %dv%dM%d %.1fh%d' stroke='#e4e4e4'/>\n", x, TOP, SIDE, LEFT, y,
                SIDE);
        fprintf(out, "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n", x, TOP + SIDE + 18,
                label);
        fprintf(out, "<text x='%d' y='%.1f' text-anchor='end'>%s</text>\n", LEFT - 6, y + 4, label);
    }
    double above = log10(1 + band), below = log10(1 - band);
    fprintf(out, "<path d='M%d %dV%.1fL%.1f %dH%dV%.1fL%.1f %dz' fill='#999' opacity='0.25'/>\n",
            LEFT, TOP + SIDE, y_of(axes, axes->least + above), x_of(axes, axes->most - above), TOP,
            LEFT + SIDE, y_of(axes, axes->most + below), x_of(axes, axes->least - below),
            TOP + SIDE);
    fprintf(out, "<text x='%d' y='%d' text-anchor='middle' font-size='13'>Measured</text>\n",
            LEFT + SIDE / 2, TOP + SIDE + 40);
    fprintf(out,
            "<text transform='translate(16 %d) rotate(-90)' text-anchor='middle' "
            "font-size='13'>Simulated</text>\n",
            TOP + SIDE / 2);
}

static void draw_dot(FILE *out, double x, double y, bool fitted, const char *title)
{
    g_autofree char *escaped = g_markup_escape_text(title, -1);
    fprintf(out, "<circle cx='%.1f' cy='%.1f' r='3' %s><title>%s</title></circle>\n", x, y,
            fitted ? "fill='none' stroke='#c2570c'" : "fill='#1d5fa8' opacity='0.7'", escaped);
}

static void draw_legend(FILE *out)
{
    static const char *const names[] = {"predicted", "fitted"};
    for (int fitted = 0; fitted < 2; fitted++) {
        draw_dot(out, LEFT + 20, TOP + 20 + 18 * fitted, fitted, names[fitted]);
        fprintf(out, "<text x='%d' y='%d'>%s</text>\n", LEFT + 32, TOP + 24 + 18 * fitted,
                names[fitted]);
    }
    fprintf(out, "<path d='M%d %dh12v8h-12z' fill='#999' opacity='0.25'/>\n", LEFT + 14, TOP + 52);
    fprintf(out, "<text x='%d' y='%d'>within %.0f%%</text>\n", LEFT + 32, TOP + 60, 100 * band);
}

bool plot_write(const char *path, const json_t *rows, GError **error)
{
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (!file)
        return false;
    Axes axes = {file->stream, 6, 9};
    g_autoptr(GArray) points = collect_points(rows, &axes);
    int width = LEFT + SIDE + RIGHT, height = TOP + SIDE + BOTTOM;
    fprintf(axes.out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='11'>\n"
            "<title>Simulated against measured times</title>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            width, height, width, height);
    draw_axes(&axes);
    draw_legend(axes.out);
    for (guint i = 0; i < points->len; i++) {
        const Point *point = &g_array_index(points, Point, i);
        g_autofree char *title = g_strdup_printf(
            "%s, %s: %+.1f%%", json_text_at(point->row, "case"), json_text_at(point->row, "metric"),
            100 * json_number_at(point->row, "error"));
        draw_dot(axes.out, x_of(&axes, point->measured), y_of(&axes, point->simulated),
                 json_is_true(json_at(point->row, "fitted")), title);
    }
    fputs("</svg>\n", axes.out);
    return output_file_commit(file, error);
}
