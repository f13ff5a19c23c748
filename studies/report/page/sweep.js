/* The runs of a sweep, or of several policies, side by side. */

const STALLS = [["translation", "translation"], ["local_memory", "local memory"], ["link", "links"], ["fault", "faults"],
  ["throttle", "throttling"], ["barrier", "barriers"]].map(([key, name]) => [`stalls.${key}_ns`, name]);
const DRIVER_WORK = ["fetch", "unmap", "allocate", "zero", "copy", "evict", "map", "replay", "policy"]
  .map((name) => [`driver.${name}_ns`, name]);

const movedBytes = (run) => sum(["h2d", "d2h", "p2p"].map((way) => run.figure(`migration.${way}.bytes`)));
const remoteShare = (run) =>
  share(run.figure("accesses.remote_peer") + run.figure("accesses.remote_host"), run.figure("accesses.total"));

const CURVE_METRICS = [
  { name: "speed-up", of: (run) => (run.counts ? run.speedup : null), average: geometricMean },
  { name: "job time", unit: "time", of: (run) => run.figure("job_time_ns") || null, average: geometricMean },
  { name: "GPU faults", unit: "count", of: (run) => run.figure("faults.gpu"), average: mean },
  { name: "bytes moved", unit: "bytes", of: movedBytes, average: mean },
  { name: "bytes evicted", unit: "bytes", of: (run) => run.figure("evictions.bytes"), average: mean },
  { name: "remote accesses", unit: "share", of: remoteShare, average: mean },
];

const MOST_TABLE_LINES = 64, MOST_MENU_LINES = 500;

function averageOf(runs, metric) {
  return metric.average((runs ?? []).filter((run) => run.ok).map(metric.of).filter((value) => value !== null));
}

/* The values of an axis that occur among the runs, each with its `name` and `runs`. */
function splitAlong(runs, axis) {
  if (!axis) return [{ name: "all runs", runs }];
  return [...groupBy(runs, (run) => run.place[axis.index])].sort(([a], [b]) => a - b)
    .map(([position, members]) => ({ position, name: axis.labels[position], runs: members }));
}

function averagesAlong(runs, axis, columns, metric) {
  const groups = groupBy(runs, (run) => run.place[axis.index]);
  return columns.map(({ position }) => averageOf(groups.get(position), metric));
}

function speedupFigures(sweep, runs, allSeries, shownSeries) {
  const workloads = splitAlong(runs, sweep.traceAxis).slice(0, MOST_TABLE_LINES), [speedup] = CURVE_METRICS;
  const groups = [...workloads.map(({ name }) => name), ...(workloads.length > 1 ? ["geometric mean"] : [])];
  const withValues = ({ name, runs: members }) => ({ name, values:
    [...averagesAlong(members, sweep.traceAxis, workloads, speedup), averageOf(members, speedup)].slice(0, groups.length) });
  const lines = allSeries.slice(0, MOST_TABLE_LINES).map(withValues);
  const strongest = largest([Math.log(2), ...presentValues(lines).map((value) => Math.abs(Math.log(value)))]);
  const cellAt = (row, column) => {
    const value = lines[row].values[column];
    return value && { text: ratioText(value), shade: value < 1 ? orangeShade : blueShade, amount: Math.abs(Math.log(value)) / strongest };
  };
  const leftOut = runs.filter((run) => run.fits).length;
  return [
    figure(`Speed-up over ${sweep.baseline}`,
      ratioBars({ groups, series: shownSeries.map(withValues), title: "speed-up (log scale)" }),
      "Job time of the baseline over that of the run; geometric means over the axes set to “all”." +
      (leftOut ? ` ${leftOut} runs are left out, since their pages ended up fitting in spite of oversubscription.` : "")),
    figure(`Speed-up by ${sweep.seriesAxis.name} and workload`, heatTable({ rows: lines.map(({ name }) => name), columns: groups,
      rowTitle: sweep.seriesAxis.name, columnTitle: "workload (blue is faster, orange slower)", cellAt })),
  ];
}

function metricScale(metric, values) {
  if (!metric.unit) return { scale: ratioScale(values), yTitle: "speed-up (log scale)", describe: ratioText };
  const most = largest([0, ...values]);
  const { size, name } = metric.unit === "share" ? { size: 0.01, name: "%" } : unitFor(most, metric.unit);
  return { scale: linearScale(most, size), yTitle: name ? `${metric.name} (${name})` : metric.name,
    describe: (value) => (metric.unit === "share" ? percentText(value) : quantityText(value, metric.unit)) };
}

function curveFigure(axis, runs, lines, metric) {
  const columns = splitAlong(runs, axis), positions = columns.map(({ name }) => name);
  const series = lines.map(({ name, runs: members }) => ({ name, values: averagesAlong(members, axis, columns, metric) }));
  return figure(`${metric.name[0].toUpperCase()}${metric.name.slice(1)} against ${axis.name}`,
    curves({ positions, series, xTitle: axis.name, joined: positions.some((text) => /^[\d.]/.test(text)),
      ...metricScale(metric, presentValues(series)) }));
}

/* Each run weighs the same, however long it is. */
function causesFigure(title, axisTitle, causes, series) {
  const sharesOf = (run) => {
    const times = causes.map(([key]) => run.figure(key));
    return times.map((time) => share(time, sum(times)));
  };
  const rows = series.slice(0, MOST_TABLE_LINES).map(({ name, runs }) => {
    const shares = runs.filter((run) => run.ok).map(sharesOf).filter((list) => sum(list) > 0);
    return { name, values: causes.map((_, i) => mean(shares.map((list) => list[i])) ?? 0), remark: shares.length ? "" : "none" };
  });
  return figure(title, stackedBars({ rows, parts: causes.map(([, name]) => name), scale: linearScale(1, 0.01),
    title: axisTitle, describe: percentText }));
}

function sweepFigures(sweep, view) {
  const runsFor = (freeAxis) => sweep.runs.filter((run) =>
    [...view.filters].every(([axis, position]) => axis === freeAxis || run.place[axis.index] === position));
  const shownOf = (runs) => splitAlong(runs, sweep.seriesAxis).filter(({ position }) => view.shown.has(position));
  const runs = runsFor(null), series = splitAlong(runs, sweep.seriesAxis);
  if (!runs.length) return note("No run has these values together.");
  const curveList = sweep.variedAxes.filter((axis) => axis !== sweep.traceAxis && axis.name !== "policy").map((axis) => {
    const along = runsFor(axis);
    const lines = axis === sweep.seriesAxis ? splitAlong(along, sweep.traceAxis).slice(0, COLOURS.length) : shownOf(along);
    return curveFigure(axis, along, lines, view.metric);
  });
  return figures(sweep.baseline ? speedupFigures(sweep, runs, series, shownOf(runs)) : [], curveList,
    causesFigure("Why warps stalled", "share of stall time (%)", STALLS, series),
    causesFigure("What the driver did", "share of the driver’s time (%)", DRIVER_WORK, series));
}

/* No more series are drawn than there are colours that everyone can tell apart. */
function seriesBoxes(axis, shown, redraw) {
  const boxes = axis.labels.slice(0, MOST_TABLE_LINES).map(() => html("input", { type: "checkbox" }));
  const update = () => boxes.forEach((input, position) => {
    input.checked = shown.has(position);
    input.disabled = shown.size === (input.checked ? 1 : COLOURS.length);
  });
  boxes.forEach((input, position) => input.addEventListener("change", () => {
    if (!shown.delete(position)) shown.add(position);
    update();
    redraw();
  }));
  update();
  return html("div", { class: "controls" }, boxes.map((input, position) => html("label", {}, input, ` ${axis.labels[position]}`)),
    boxes.length > COLOURS.length && html("span", { class: "note" }, `Bars and curves show ${COLOURS.length} at a time.`));
}

function sweepSection(sweep) {
  const view = { filters: new Map(), metric: CURVE_METRICS[0],
    shown: new Set(sweep.seriesAxis.labels.slice(0, COLOURS.length).keys()) };
  const body = html("div", {}), redraw = () => replaceContent(body, sweepFigures(sweep, view));
  const filters = sweep.variedAxes.filter((axis) => axis !== sweep.seriesAxis).map((axis) =>
    menu(axis.name, ["all", ...axis.labels.slice(0, MOST_MENU_LINES)], (choice) => {
      if (choice) view.filters.set(axis, choice - 1);
      else view.filters.delete(axis);
      redraw();
    }));
  const hasCurves = sweep.variedAxes.some((axis) => axis !== sweep.traceAxis && axis.name !== "policy");
  const metrics = hasCurves && menu("curves of", CURVE_METRICS.map(({ name }) => name), (choice) => {
    view.metric = CURVE_METRICS[choice];
    redraw();
  });
  redraw();
  return html("section", {}, html("h2", {}, "Comparison"), html("div", { class: "controls" }, filters, metrics),
    seriesBoxes(sweep.seriesAxis, view.shown, redraw), body);
}
