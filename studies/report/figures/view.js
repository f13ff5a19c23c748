/* What the reader has chosen, and that choice as the end of an address, such as
 * "oversub=1.5&show=ideal&show=zero-copy&curves=job-time&run=7&sort.kernels=launches".
 *
 * A view has `filters`, a position or null for each axis; the `shown` positions of the series; the
 * `metric` of the curves; the `run`, or null if none was chosen; `sorts`, by table; the folds that are
 * `open`; and the `problems` of the address that it came from. */

function usualSeries(study) { return range(Math.min(study.seriesAxis.values.length, MOST_SERIES)); }

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch (malformed) {
    return text;
  }
}

/* A trace may go by its short name, and a number by any spelling. */
function positionOn(axis, text) {
  const written = Math.max(axis.values.indexOf(text), axis.labels.indexOf(text));
  return written >= 0 || !text ? written : axis.values.map(Number).indexOf(Number(text));
}

/* Returns whether this page has what the entry names. */
function applyEntry(study, view, key, value) {
  const axis = key === "show" ? study.seriesAxis : find(study.axes, "name", key);
  if (key === "run") return Boolean(view.run = /^\d+$/.test(value) && find(study.runs, "row", Number(value)) || null);
  if (key === "curves") return (view.metric = find(METRICS, "id", value) || view.metric).id === value;
  if (key === "open") return view.open.push(value) > 0;
  if (/^sort\./.test(key)) return Boolean(view.sorts[key.slice("sort.".length)] = value);
  if (axis === study.seriesAxis) view.shown = view.shown || [];
  const position = axis ? positionOn(axis, value) : -1;
  if (position >= 0 && axis === study.seriesAxis) view.shown.push(position);
  else if (position >= 0) view.filters[axis.index] = position;
  return position >= 0 || (key === "show" && !value);
}

function parseView(study, address) {
  const view = { filters: study.axes.map(function () { return null; }), shown: null, metric: METRICS[study.baseline ? 0 : 1], run: null,
    sorts: Object.create(null), open: [], problems: [] };
  address.replace(/^[^#&=]*#/, "").split("&").filter(Boolean).forEach(function (entry) {
    const key = decoded(entry.split("=")[0]), value = decoded(entry.split("=").slice(1).join("="));
    if (!applyEntry(study, view, key, value)) view.problems.push(key + "=" + value);
  });
  view.shown = view.shown || usualSeries(study);
  return view;
}

function addressOf(study, view) {
  const shown = sortedBy(view.shown, Number), entries = [];
  function add(key, value) { entries.push(encodeURIComponent(key) + "=" + encodeURIComponent(value)); }
  study.axes.forEach(function (axis) { if (isPresent(view.filters[axis.index])) add(axis.name, axis.values[view.filters[axis.index]]); });
  if (shown.join() !== usualSeries(study).join()) shown.forEach(function (position) { add("show", study.seriesAxis.values[position]); });
  if (!shown.length) add("show", "");
  if (view.metric !== parseView(study, "").metric) add("curves", view.metric.id);
  if (view.run) add("run", view.run.row);
  Object.keys(view.sorts).forEach(function (table) { add("sort." + table, view.sorts[table]); });
  view.open.forEach(function (fold) { add("open", fold); });
  return entries.join("&");
}

/* The runs that the menus and ticks leave. A curve ignores what is chosen on its own `freeAxis`. */
function runsInView(study, view, freeAxis) {
  return study.runs.filter(function (run) {
    return study.variedAxes.every(function (axis) {
      const position = run.place[axis.index], wanted = view.filters[axis.index];
      return axis === study.seriesAxis ? contains(view.shown, position) : axis === freeAxis || !isPresent(wanted) || position === wanted;
    });
  });
}

function finishedInView(study, view) { return runsInView(study, view).filter(function (run) { return run.ok; }); }

/* The chosen run, or else the first in view, with details if any has them. */
function runInView(study, view) {
  const runs = finishedInView(study, view);
  return view.run || runs.filter(function (run) { return run.detail; })[0] || runs[0];
}
