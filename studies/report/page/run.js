/* One run in detail. */

function tiles(run, baseline) {
  const entries = [
    ["job time", timeText(run.figure("job_time_ns"))],
    ...(baseline && run.speedup ? [["speed-up", ratioText(run.speedup)]] : []),
    ["GPU faults", countText(run.figure("faults.gpu"))],
    ["CPU faults", countText(run.figure("faults.cpu"))],
    ["moved", bytesText(movedBytes(run))],
    ["evicted", bytesText(run.figure("evictions.bytes"))],
    ["remote accesses", percentText(remoteShare(run))],
    ...(run.detail ? [["footprint / memory", percentText(run.detail.oversubscription)]] : []),
  ];
  return html("div", { class: "tiles" }, entries.map(([name, text]) => html("div", { class: "tile" }, html("b", {}, text), name)));
}

/* `entries` are [name, nanoseconds]. */
function timeFigure(title, axisTitle, entries) {
  const shown = entries.filter(([, time]) => time > 0);
  const times = shown.map(([, time]) => time), { size, name } = unitFor(largest(times), "time");
  const rows = shown.map(([entry, time]) =>
    ({ name: entry, values: [time], remark: `${timeText(time)} (${percentText(time / sum(times))})` }));
  return rows.length > 0 && figure(title, stackedBars({ rows, parts: ["time"], scale: linearScale(largest(times), size),
    title: `${axisTitle} (${name})`, describe: timeText }));
}

function timeFigures(run) {
  const [whole, job, kernels] = ["time_ns", "job_time_ns", "kernel_time_ns"].map(run.figure);
  const timesOf = (causes) => causes.map(([key, name]) => [name, run.figure(key)]);
  return figures(
    timeFigure("Phases of the program", "time",
      [["kernels running", kernels], ["between kernels", job - kernels], ["CPU before and after", whole - job]]),
    run.detail && timeFigure("Kernels", "time of all launches",
      run.detail.kernels.map(({ name, launches, time_ns: time }) => [launches > 1 ? `${launches} × ${name}` : name, time])),
    timeFigure("Warp stalls by cause", "summed over warps", timesOf(STALLS)),
    timeFigure("Driver work by cause", "summed over the driver’s threads", timesOf(DRIVER_WORK)));
}

function trafficFigure(detail, key, title) {
  const processors = ["cpu", ...Array.from({ length: detail.gpus }, (_, i) => `gpu${i}`)];
  const bytes = new Map(detail.traffic.map((pair) => [`${pair.from} ${pair.to}`, pair[key]])), most = largest([...bytes.values()]);
  const cellAt = (row, column) => {
    const amount = bytes.get(`${processors[row]} ${processors[column]}`);
    return amount ? { text: bytesText(amount), shade: blueShade, amount: amount / most } : null;
  };
  return most > 0 && figure(title, heatTable({ rows: processors, columns: processors, rowTitle: "from", columnTitle: "to", cellAt }));
}

const allocationName = ({ name }) => fitted(name, 320);

function addressFigures(detail, analysis) {
  const drawn = detail.allocations.filter(({ history }) => history);
  if (!drawn.length) return note("Nothing faulted and nothing was evicted.");
  return [
    note(`Stronger colours are more pages, on a logarithmic scale. A cell spans ${timeText(detail.bin_ns)}. ` +
      "Pages that a prefetcher brought did not fault, and so leave no mark."),
    figures(drawn.map((allocation) => {
      const found = analysis?.allocations.find((other) => ["name", "address", "bytes"].every((key) => other[key] === allocation[key]));
      return figure(`Faults in ${allocationName(allocation)} (${bytesText(allocation.bytes)}${found ? `, ${found.class}` : ""})`,
        addressChart(detail, allocation));
    })),
  ];
}

function allocationTable({ allocations, allocation_count: count }) {
  return [
    table(["allocation", "size", "accesses", "remote", "GPU faults", "CPU faults", "host to GPU", "GPU to host", "GPU to GPU", "evicted"],
      allocations.map((entry) => [allocationName(entry), bytesText(entry.bytes), countText(entry.accesses.total),
        percentText(share(entry.accesses.total - entry.accesses.local, entry.accesses.total)),
        countText(entry.faults.gpu), countText(entry.faults.cpu),
        ...["h2d", "d2h", "p2p"].map((way) => bytesText(entry.migration[way].bytes)), bytesText(entry.evicted_bytes)])),
    count > allocations.length && note(`These are the busiest of ${countText(count)} allocations.`),
  ];
}

function patternTables(analysis) {
  if (!analysis) return note("To add each allocation’s access pattern, run “umsim analyze TRACE --json FILE”, and make this page with “--analysis FILE”.");
  return [
    html("h3", {}, "Access patterns"),
    note(`From the ${analysis.source} of ${analysis.trace}, on ${analysis.gpus} GPU${analysis.gpus > 1 ? "s" : ""}.`),
    table(["allocation", "size", "class", "sharing", "writes", "density", "span", "linearity", "repetition", "90% reused in"],
      analysis.allocations.map((entry) => [allocationName(entry), bytesText(entry.bytes), entry.class, entry.sharing,
        percentText(entry.write_share), percentText(entry.density), bytesText(entry.span_bytes), entry.linearity.toFixed(2),
        percentText(entry.repetition), entry.reuse_bytes ? bytesText(entry.reuse_bytes) : "–"])),
    analysis.ranking.length > 0 && table(["policy, as the cost model ranks them", "predicted time"],
      analysis.ranking.map(({ policy, predicted_time_ns: time }) => [policy, timeText(time)])),
  ];
}

function configurationTable(shared, changes) {
  const rows = Object.entries({ ...shared, ...changes }).filter(([, value]) => value !== null);
  return html("details", {}, html("summary", {}, "Configuration"), table(["key", "value"], rows, { class: "text" }));
}

function runContent(data, sweep, run) {
  const { detail } = run, summary = [note(run.description), tiles(run, sweep.baseline)];
  const time = [html("h3", {}, "Where the time went"), timeFigures(run)];
  if (!detail) return [summary, time, note("The other charts need this run’s file from the sweep’s runs folder.")];
  const analysis = data.analyses[detail.analysis];
  return [
    summary, detail.warnings.map((text) => html("p", { class: "warning" }, text)),
    html("h3", {}, "Faults and evictions by address and time"), addressFigures(detail, analysis),
    time,
    html("h3", {}, "Traffic"),
    figures(trafficFigure(detail, "copied_bytes", "Bytes copied"), trafficFigure(detail, "remote_bytes", "Bytes accessed remotely"),
      detail.links.length ? figure("Link use over time", linkChart(detail)) : note("No link carried anything.")),
    html("h3", {}, "Allocations"), allocationTable(detail), patternTables(analysis),
    configurationTable(data.config, detail.config),
  ];
}

/* The address bar names the run, as in report.html#run=7, so that a link can lead to it. */
function runSection(data, sweep) {
  const finished = sweep.runs.filter((run) => run.ok), detailed = finished.filter((run) => run.detail);
  const choices = detailed.length ? detailed : finished.slice(0, MOST_MENU_LINES), body = html("div", {});
  const first = Math.max(0, choices.findIndex((run) => location.hash === `#run=${run.index}`));
  const show = (choice) => replaceContent(body, runContent(data, sweep, choices[choice]));
  const chooser = menu("run", choices.map((run) => fitted(run.name, 900)), (choice) => {
    location.replace(`#run=${choices[choice].index}`);
    show(choice);
  }, first);
  show(first);
  return html("section", {}, sweep.runs.length > 1 && [html("h2", {}, "One run"), html("div", { class: "controls" }, chooser)],
    choices.length < finished.length &&
      note(`${countText(choices.length)} of ${countText(finished.length)} runs are here in detail; “umsim report --where AXIS=VALUE” chooses others.`),
    body);
}
