/* The runs that studies/report/report.c embeds, and means over them. */

const MOST_SERIES = 64;

function readAxis(axis, index) {
  const labels = axis.name === "trace" ? shortTraceNames(axis.values) : axis.values;
  /* Among others, a bare 4 or 64KiB would not say what it is. */
  const namesItself = contains(["trace", "policy", "system"], axis.name);
  return { name: axis.name, index, values: axis.values, magnitudes: axis.magnitudes, styles: axis.styles, labels,
    names: labels.map(function (text) { return namesItself ? text : axis.name + "=" + text; }), isSeed: /^(run\.)?seed$/.test(axis.name) };
}

function readStudy(data) {
  const axes = data.axes.map(readAxis), variedAxes = axes.filter(function (axis) { return axis.values.length > 1; });
  const places = Object.create(null), baselineAxes = Object.keys(data.baseline), traceAxis = find(axes, "name", "trace") || axes[0];
  data.columns.forEach(function (column, i) { places[column] = i; });
  const runs = data.runs.map(function (entry) {
    const numbers = entry[5];
    return { row: entry[0], place: entry[1], status: entry[2], ok: entry[2] === "ok", speedup: entry[3] || null, counts: entry[4] === 1,
      detail: data.details[entry[0]], figure(column) { return orNull(numbers[places[column]]); } };
  });
  return { data, runs, axes, variedAxes, traceAxis, finished: runs.filter(function (run) { return run.ok; }),
    seriesAxis: find(variedAxes, "name", "policy") || find(axes, "name", baselineAxes[0]) || traceAxis,
    baseline: baselineAxes.map(function (name) { return (name === "policy" ? "" : name + "=") + data.baseline[name]; }).join(", ") };
}

function placeOf(run, axes) { return axes.map(function (axis) { return run.place[axis.index]; }).join(" "); }
function describeRun(run, axes) { return axes.map(function (axis) { return axis.name + " " + axis.values[run.place[axis.index]]; }).join(", "); }

/* The values of an axis that occur among the runs, each with its `position`, `name`, `style` and `runs`. */
function splitAlong(runs, axis) {
  return sortedBy(groupBy(runs, function (run) { return run.place[axis.index]; }), function (group) { return group.key; }).map(function (group) {
    return { position: group.key, name: axis.names[group.key], style: styleOf(axis.styles[group.key]), runs: group.items };
  });
}

/* A metric has a `name`, a `unit`, a run's value `of`, how to `average` those, and perhaps the columns
 * that hold the ends of its `interval` over seeds. */
function hasValue(metric) { return function (run) { return run.ok && isPresent(metric.of(run)); }; }

/* A point of a chart, with the number of `runs` behind it. */
function averageOf(runs, metric) {
  const present = runs.filter(hasValue(metric));
  const ends = (metric.interval || []).map(function (column) {
    return metric.average(present.map(function (run) { return run.figure(column) || metric.of(run); }));
  });
  return present.length ? { value: metric.average(present.map(metric.of)), low: ends[0], high: ends[1], runs: present.length } : null;
}

/* `columns` are from splitAlong. */
function averagesAlong(runs, axis, columns, metric) {
  const groups = [];
  splitAlong(runs, axis).forEach(function (group) { groups[group.position] = group.runs; });
  return columns.map(function (column) { return averageOf(groups[column.position] || [], metric); });
}

/* The axes that make one workload of a curve another: all but those that move along with the curve's
 * own axis, or with its series. */
function workloadAxes(study, runs, axis, seriesAxis) {
  const cells = groupBy(runs, function (run) { return placeOf(run, [axis, seriesAxis]); }).length;
  return study.variedAxes.filter(function (other) {
    return groupBy(runs, function (run) { return placeOf(run, [axis, seriesAxis, other]); }).length > cells;
  });
}

/* Means compare only if they are over the same workloads. This gives the `runs` of those that have a
 * value at every point of every series, how many were `kept`, and `of` how many. */
function likeWithLike(study, runs, axis, seriesAxis, metric) {
  const axes = workloadAxes(study, runs, axis, seriesAxis), present = runs.filter(hasValue(metric));
  function cellsOf(members) { return groupBy(members, function (run) { return placeOf(run, [axis, seriesAxis]); }).length; }
  function workloadsOf(members) { return pluck(groupBy(members, function (run) { return placeOf(run, axes); }), "items"); }
  const cells = cellsOf(present), whole = workloadsOf(present).filter(function (members) { return cellsOf(members) === cells; });
  return { runs: flatten(whole), kept: whole.length, of: workloadsOf(runs).length };
}
