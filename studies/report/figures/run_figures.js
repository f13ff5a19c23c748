/* The figures of one run, as sweep_figures.js describes figures. Each also has the `part` of the page
 * that it belongs in. */

/* `entries` are [name, amount]. The largest come first, unless they `keepOrder`. */
function amountsChart(entries, unit, name, keepOrder) {
  if (!pluck(entries, 1).every(isPresent)) return capitalised(MISSING) + ".";
  const shown = sortedBy(entries, function (entry) { return keepOrder ? 0 : -entry[1]; }).filter(function (entry) { return entry[1] > 0; });
  return shown.length ? shareBars(shown, unit, name) : "None.";
}

function phasesChart(run) {
  const times = ["kernel_time_ns", "job_time_ns", "time_ns"].map(run.figure);
  return amountsChart(["kernels running", "between kernels", "CPU before and after"].map(function (name, i) {
    return [name, times.every(isPresent) ? times[i] - (times[i - 1] || 0) : null];
  }), "time", "time", true);
}

function kernelsChart(detail, room) {
  const names = shortKernelNames(detail.kernels);
  const entries = detail.kernels.map(function (kernel, i) { return [(kernel.launches > 1 ? kernel.launches + " × " : "") + names[i], kernel.time_ns]; });
  if (!entries.length) return "No kernel ran.";
  return shareBars(entries, "time", "time of all launches", widest(pluck(entries, 0), Infinity) > 0.34 * HALF_WIDTH ? room : HALF_WIDTH);
}

function trafficChart(detail, key, room) {
  const processors = ["cpu"].concat(range(detail.gpus).map(function (gpu) { return "gpu" + gpu; })), most = largest(pluck(detail.traffic, key));
  const series = processors.map(function (from) {
    const sent = detail.traffic.filter(function (pair) { return pair.from === from; });
    return { name: from, points: processors.map(function (to) {
      return to === from ? null : { value: (find(sent, "to", to) || {})[key] || 0 };
    }) };
  });
  return most > 0 ? heatTable({ series, columns: processors, unit: "bytes", rowTitle: "from", columnTitle: "to",
    tintOf(value) { return blueTint(value / most); } }, room) : "None.";
}

function addressFigure(study, detail, allocation) {
  const patterns = (study.data.analyses[detail.analysis] || { allocations: [] }).allocations;
  const found = patterns.filter(function (other) {
    return other.name === allocation.name && other.address === allocation.address && other.bytes === allocation.bytes;
  })[0];
  const name = slug(allocation.name).slice(0, 40);
  const isOwn = name && allocation.name !== allocation.address && !/^\d+$/.test(name) &&
    detail.allocations.filter(function (other) { return slug(other.name).slice(0, 40) === name; }).length === 1;
  return { id: "faults-in-" + (isOwn ? name : allocation.order), part: "addresses",
    title: "Faults in " + allocationLabel(allocation) + " (" + quantityText(allocation.bytes, "bytes") + (found ? ", " + found["class"] : "") + ")",
    draw() { return addressChart(detail, allocation); } };
}

function detailFigures(study, detail) {
  return [
    { id: "kernels", part: "kernels", title: "Kernels", draw(room) { return kernelsChart(detail, room); } },
    detail.allocations.filter(function (allocation) { return allocation.history; })
      .map(function (allocation) { return addressFigure(study, detail, allocation); }),
    detail.decisions ? { id: "decisions", part: "addresses", title: "What the policy decided for each allocation",
      draw(room) { return decisionChart(detail, room); } } : [],
    { id: "copied-bytes", part: "traffic", title: "Bytes copied", draw(room) { return trafficChart(detail, "copied_bytes", room); } },
    { id: "remote-bytes", part: "traffic", title: "Bytes accessed remotely", draw(room) { return trafficChart(detail, "remote_bytes", room); } },
    { id: "links", part: "traffic", title: "Link use over time",
      draw(room) { return detail.links.length ? linkChart(detail, room) : "No link carried anything."; } },
  ];
}

function runFigures(study, run) {
  const subject = subjectOf(study, [run]);
  return flatten([
    { id: "phases", part: "time", title: "Phases of the program", draw() { return phasesChart(run); } },
    BREAKDOWNS.map(function (breakdown) {
      const entries = breakdown.parts.map(function (part) { return [part[1], run.figure(part[0])]; });
      return { id: breakdown.id + "-of-run", part: "time", title: breakdown.title,
        draw() { return amountsChart(entries, breakdown.unit, breakdown.name + ", " + breakdown.summed, breakdown.keepsOrder); } };
    }),
    run.detail ? [detailFigures(study, run.detail), paperRunFigures(run)] : [],
  ]).map(function (figure) { return Object.assign(figure, { subject }); });
}
