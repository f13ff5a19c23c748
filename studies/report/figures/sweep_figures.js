/* The runs in view, side by side.
 *
 * A figure has an `id`, a `title`, the `subject` that tells it from the same figure in another view, and
 * `draw(room)`. That gives a chart, which may have `remarks` for its caption, or else a text that says
 * why there is none. */

const AXIS_TITLES = {
  oversub: "oversubscription (footprint / GPU memory)", pressure: "pressure (what a GPU touches / its memory)", gpus: "number of GPUs",
  warmup: "launches of warm-up", repeat: "times that the launches repeat",
};

function axisTitle(name) {
  const key = name.replace(/^run\./, "");
  return AXIS_TITLES.hasOwnProperty(key) ? AXIS_TITLES[key] : name;
}

/* What the runs have in common, and their workloads. Traces go without their folders. */
function subjectOf(study, runs) {
  const fixed = study.axes.filter(function (axis) { return splitAlong(runs, axis).length === 1 && !contains(["", "auto"], axis.values[runs[0].place[axis.index]]); });
  const workloads = pluck(splitAlong(runs, study.traceAxis), "name");
  const texts = fixed.map(function (axis) {
    const position = runs[0].place[axis.index];
    return axis.name + " " + (/^gen:/.test(axis.values[position]) ? axis.values : axis.labels)[position];
  });
  return { text: texts.concat(workloads.length > 1 ? fitted(workloads.join(", "), 900) : []).join("; "),
    words: fixed.filter(function (axis) { return axis === study.traceAxis || contains(study.variedAxes, axis); })
      .map(function (axis) { return axis.names[runs[0].place[axis.index]]; }) };
}

function meanRemark(study, runs, metric, drawnAxes) {
  const names = pluck(workloadAxes(study, runs, drawnAxes[0], drawnAxes[1]), "name");
  return names.length > 0 && (metric.average === mean ? "Means" : "Geometric means") + " over " + names.join(", ") + ".";
}

function seriesRemarks(series, all) {
  const points = flatten(pluck(series, "points")).filter(isPresent);
  return [points.some(hasInterval) && "Intervals reach from the worst to the best draw over seeds.",
    series.length < all.length && "The first " + series.length + " of " + all.length + " series are drawn."];
}

/* A mean of fewer runs than its neighbours' says so. */
function markShortCounts(series) {
  series[0].points.forEach(function (_, position) {
    const points = pluck(pluck(series, "points"), position).filter(isPresent), most = largest(pluck(points, "runs"));
    points.forEach(function (point) { point.count = point.runs < most ? point.runs : 0; });
  });
}

function speedupTable(study, runs) {
  const axis = study.traceAxis, workloads = axis === study.seriesAxis ? [] : splitAlong(runs, axis), drawn = workloads.slice(0, MOST_SERIES);
  const hasMean = workloads.length !== 1, fitting = runs.filter(function (run) { return run.speedup && !run.counts; }).length;
  const series = splitAlong(runs, study.seriesAxis).map(function (line) {
    line.points = averagesAlong(line.runs, axis, drawn, METRICS[0]).concat(hasMean ? [averageOf(line.runs, METRICS[0])] : []);
    return line;
  });
  markShortCounts(series);
  return { series, groups: pluck(drawn, "name").concat(hasMean ? "geometric mean" : []), remarks: [
    meanRemark(study, runs, METRICS[0], [axis, study.seriesAxis]),
    fitting > 0 && "Left out: " + counted(fitting, "run") + " whose pages fitted in spite of oversubscription.",
    drawn.length < workloads.length && "The mean is of all " + workloads.length + " workloads."] };
}

function speedupBars(study, runs, room) {
  const table = speedupTable(study, runs), series = table.series.slice(0, COLOURS.length);
  return Object.assign(groupedBars({ groups: table.groups, series, name: "speed-up", unit: "ratio" }, room),
    { remarks: [table.remarks, seriesRemarks(series, table.series), !flatten(pluck(series, "points")).every(isPresent) && "A cross marks a missing value."] });
}

function speedupCells(study, runs, room) {
  const table = speedupTable(study, runs);
  const strongest = largest(pluck(flatten(pluck(table.series, "points")).filter(isPresent), "value").concat(2).map(Math.log).map(Math.abs));
  return Object.assign(heatTable({ series: table.series, columns: table.groups, unit: "ratio", rowTitle: study.seriesAxis.name,
    columnTitle: "workload (blue is faster, orange slower)",
    tintOf(value) { return (value < 1 ? orangeTint : blueTint)(Math.abs(Math.log(value)) / strongest); } }, room),
  { remarks: [table.remarks, seriesRemarks(table.series, table.series)] });
}

function curveChart(study, runs, axis, metric) {
  const seriesAxis = axis === study.seriesAxis ? study.traceAxis : study.seriesAxis;
  const all = splitAlong(runs, seriesAxis), series = all.slice(0, COLOURS.length), drawn = flatten(pluck(series, "runs"));
  if (!drawn.some(hasValue(metric))) return metric === METRICS[0] ? "No run here has a speed-up that counts." : capitalised(MISSING) + ".";
  const alike = likeWithLike(study, drawn, axis, seriesAxis, metric), used = alike.kept ? alike.runs : drawn;
  const places = sortedBy(splitAlong(drawn, axis), function (place) { return axis.magnitudes ? axis.magnitudes[place.position] : 0; });
  const columns = places.filter(function (place) { return place.runs.some(hasValue(metric)); });
  const empty = places.filter(function (place) { return !contains(columns, place); });
  series.forEach(function (line) {
    line.points = averagesAlong(used.filter(function (run) { return run.place[seriesAxis.index] === line.position; }), axis, columns, metric);
    line.points.filter(isPresent).forEach(function (point) { point.count = alike.kept ? 0 : point.runs; });
  });
  return Object.assign(curves({ series, name: metric.name, unit: metric.unit, axisName: axis.name, isJoined: axis.magnitudes && alike.kept > 0,
    axisTitle: axisTitle(axis.name),
    positions: columns.map(function (place) { return axis.labels[place.position]; }),
    magnitudes: columns.map(function (place) { return axis.magnitudes && axis.magnitudes[place.position]; }) }),
  { remarks: [meanRemark(study, used, metric, [axis, seriesAxis]), seriesRemarks(series, all),
    empty.length > 0 && "No run counts at " + pluck(empty, "name").join(", ") + ".",
    !alike.kept ? "No workload has a value at every point, so the points are not comparable, and each gives its number of runs."
      : alike.kept < alike.of && "Only the " + alike.kept + " of " + alike.of + " cases that have a value at every point count: " +
        fitted(pluck(splitAlong(used, study.traceAxis), "name").join(", "), 900) + "."] });
}

/* Each run weighs the same, however long it is. */
function sharesChart(study, runs, breakdown) {
  const rows = splitAlong(runs, study.seriesAxis).map(function (line) {
    const known = line.runs.map(function (run) { return run.ok ? partsOf(run, breakdown) : null; }).filter(isPresent), busy = known.filter(sum);
    return { name: line.name, isKnown: known.length > 0, remark: busy.length ? "" : known.length ? "none" : "no result",
      values: !busy.length ? [] : breakdown.parts.map(function (_, i) { return mean(busy.map(function (amounts) { return amounts[i] / sum(amounts); })); }) };
  });
  if (!pluck(rows, "isKnown").some(Boolean)) return capitalised(MISSING) + ".";
  return Object.assign(stackedBars({ rows, parts: pluck(breakdown.parts, 1), unit: "share", name: "share of " + breakdown.name }, HALF_WIDTH),
    { remarks: [runs.length > rows.length && "Each run weighs the same."] });
}

function curveAxes(study) {
  return study.variedAxes.filter(function (axis) { return axis !== study.traceAxis && axis.name !== "policy" && !axis.isSeed; });
}

function metricsOf(study) { return METRICS.slice(study.baseline ? 0 : 1); }

/* There are curves for each of the `metrics`. */
function sweepFigures(study, view, metrics) {
  const runs = runsInView(study, view), subject = subjectOf(study, runs), over = " over " + study.baseline;
  if (!runs.length || !study.variedAxes.length) return [];
  return flatten([
    !study.baseline ? [] : [
      { id: "speed-up", title: "Speed-up" + over, subject, draw(room) { return speedupBars(study, runs, room); } },
      { id: "speed-up-table", title: "Speed-up" + over + ", by " + study.seriesAxis.name + " and workload", subject,
        draw(room) { return speedupCells(study, runs, room); } }],
    curveAxes(study).map(function (axis) {
      const along = runsInView(study, view, axis), ownSubject = subjectOf(study, along);
      return metrics.map(function (metric) {
        return { id: metric.id + "-against-" + slug(axis.name), subject: ownSubject,
          title: capitalised(metric.name) + (metric === METRICS[0] ? over : "") + " against " + axis.name,
          draw() { return curveChart(study, along, axis, metric); } };
      });
    }),
    BREAKDOWNS.map(function (breakdown) {
      return { id: breakdown.id, title: breakdown.title, subject, draw() { return sharesChart(study, runs, breakdown); } };
    }),
    paperSweepFigures(study, runs, subject),
  ]);
}
