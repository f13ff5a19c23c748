/* One run in detail. */

const ADDRESS_CHARTS_IN_SIGHT = 4;

function tiles(study, run) {
  const spread = (metric) => {
    const [low, high] = metric.interval.map(run.figure);
    return high > low && `${quantityText(low, metric.unit)} to ${quantityText(high, metric.unit)} over seeds`;
  };
  const dropped = run.figure("evictions.dropped_bytes");
  const entries = [
    ["job time", run.figure("job_time_ns"), "time", spread(METRICS[1])],
    study.baseline && run.speedup && [`speed-up over ${study.baseline}`, run.speedup, "ratio", spread(METRICS[0])],
    ["GPU faults", run.figure("faults.gpu"), "count"], ["CPU faults", run.figure("faults.cpu"), "count"], ["moved", movedBytes(run), "bytes"],
    ["evicted", evictedBytes(run), "bytes", dropped > 0 && `${quantityText(dropped, "bytes")} of it with no copy`],
    ["remote accesses", remoteShare(run), "share"], run.detail && ["footprint / memory", run.detail.oversubscription, "share"],
  ];
  return html("div", { class: "tiles" }, entries.filter(Boolean).map(([name, value, unit, remark]) =>
    html("div", { class: "tile" }, html("b", {}, quantityText(value, unit)), name, (remark || value === null) && html("small", {}, remark || MISSING))));
}

function addressPart(page, detail, figures) {
  if (!figures.length) return note(detail.faulted_count ? `${capitalised(MISSING)}.` : "Nothing faulted and nothing was evicted.");
  const rest = figures.slice(ADDRESS_CHARTS_IN_SIGHT);
  return [
    note(`Stronger colours are more pages, on a logarithmic scale. A cell spans ${quantityText(detail.bin_ns, "time")}. ` +
      "Pages that a prefetcher brought did not fault, and so leave no mark." +
      (detail.faulted_count > figures.length ? ` Of the ${countText(detail.faulted_count)} allocations with faults or evictions, the ${figures.length} with the most are drawn.` : "")),
    figureGrid(page, figures.slice(0, ADDRESS_CHARTS_IN_SIGHT)),
    rest.length > 0 && fold(page, "more-allocations", `${counted(rest.length, "more allocation")}`, figureGrid(page, rest)),
  ];
}

function runContent(page, run) {
  const { study } = page, { detail } = run, description = note(describeRun(run, study.axes));
  if (!run.ok) return [description, warning(`This run has no result; its status is ${run.status}.`)];
  const figures = runFigures(study, run), inPart = (part) => figures.filter((figure) => figure.part === part);
  const summary = [description, tiles(study, run),
    note(study.data.counts_job ? "Faults, bytes and the driver’s work are those of the job, without the CPU’s accesses before the first kernel and after the last."
      : "Faults, bytes and the driver’s work are those of the whole program."),
    detail?.warnings.map(warning), html("h3", {}, "Where the time went"), figureGrid(page, [...inPart("time"), ...inPart("kernels")])];
  if (!detail) return [summary, note(study.data.is_full ? "The page had no room for this run’s other charts; “umsim report --where AXIS=VALUE” chooses fewer runs."
    : "The other charts need this run’s file from the sweep’s runs folder.")];
  return [
    summary, detail.kernels.length > 0 && kernelTable(page, detail),
    html("h3", {}, "Allocations"), allocationTable(page, detail),
    html("h3", {}, "Faults and evictions by address and time"), addressPart(page, detail, inPart("addresses")),
    html("h3", {}, "Sharing, misses and faults"), figureGrid(page, inPart("pages")),
    html("h3", {}, "Traffic"), figureGrid(page, inPart("traffic")),
    patternTables(page, detail), configurationTable(page, detail),
  ];
}

function runMenu(page, run) {
  const { study } = page, inView = finishedInView(study, page.view);
  const listed = new Set([run, ...sortedBy(inView, (other) => !other.detail).slice(0, MOST_MENU_LINES)]);
  const choices = study.runs.filter((other) => listed.has(other));
  const nameOf = (other) => study.variedAxes.map((axis) => `${axis.name}=${axis.labels[other.place[axis.index]]}`).join("  ") || `row ${other.row}`;
  return [html("div", { class: "controls" }, menu("run", choices.map((other) => fitted(nameOf(other), 900)), choices.indexOf(run), (choice) => page.go({ run: choices[choice] }))),
    inView.length > MOST_MENU_LINES && note(`The menu lists ${MOST_MENU_LINES} of ${countText(inView.length)} runs; the controls above narrow it.`)];
}

function runSection(page) {
  const run = runInView(page.study, page.view);
  return run && html("section", {}, page.study.runs.length > 1 && [html("h2", {}, "One run"), runMenu(page, run)], runContent(page, run));
}
