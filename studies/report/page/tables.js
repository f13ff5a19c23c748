/* The tables of one run. Each starts with what cost the most. */

/* Older results have only what the whole machine did while a kernel ran. */
function kernelTable(page, { kernels }) {
  const names = shortKernelNames(kernels), isOwn = kernels.some((kernel) => "own_faults" in kernel);
  const listed = (key) => (kernel) => kernel[key]?.join(", ") ?? "";
  return sortableTable(page, "kernels", [
    ["kernel", null, (kernel) => names[kernels.indexOf(kernel)]], ["time", "time", (kernel) => kernel.time_ns],
    ["launches", "count", (kernel) => kernel.launches],
    ...(isOwn ? [["GPU faults", "count", (kernel) => kernel.own_faults], ["copied", "bytes", (kernel) => kernel.own_copied_bytes],
      ["GPUs", null, listed("gpus")], ["streams", null, listed("streams")]]
      : [["all GPU faults meanwhile", "count", (kernel) => kernel.gpu_faults], ["all copied meanwhile", "bytes", (kernel) => kernel.copied_bytes]]),
    ["full name", null, (kernel) => kernel.name],
  ], kernels, "-time");
}

function allocationTable(page, { allocations, allocation_count: count }) {
  const copied = (way) => (entry) => entry.migration?.[way]?.bytes, knowsDropped = allocations.every((entry) => "dropped_bytes" in entry);
  return [
    sortableTable(page, "allocations", [
      ["allocation", null, allocationLabel], ["size", "bytes", (entry) => entry.bytes], ["GPU faults", "count", (entry) => entry.faults.gpu],
      ["CPU faults", "count", (entry) => entry.faults.cpu], ["accesses", "count", (entry) => entry.accesses.total],
      ["remote", "share", ({ accesses }) => share(accesses.total - accesses.local, accesses.total)],
      ["host to GPU", "bytes", copied("h2d")], ["GPU to host", "bytes", copied("d2h")], ["GPU to GPU", "bytes", copied("p2p")],
      knowsDropped ? ["evicted", "bytes", (entry) => sum([entry.evicted_bytes, entry.dropped_bytes])]
        : ["evicted with a copy", "bytes", (entry) => entry.evicted_bytes],
    ], allocations, "-gpu-faults"),
    note(`Counts are of the whole program.${count > allocations.length ? ` These are the busiest ${allocations.length} of ${countText(count)} allocations.` : ""}`),
  ];
}

const machineText = ({ system, gpus, gpu_memory_bytes: bytes }) =>
  `${system || "a system that the file does not name"}, ${counted(gpus, "GPU")} of ${quantityText(orNull(bytes), "bytes")}`;

function predictions(page, analysis, detail) {
  const isAlike = ["system", "gpus", "gpu_memory_bytes"].every((key) => analysis[key] === detail[key]);
  return [
    html("h3", {}, `Predictions for ${machineText(analysis)}`),
    !isAlike && warning(`These are not for this run, which is on ${machineText(detail)}. For that, give “umsim analyze” this run’s --system, --gpus and --oversub.`),
    sortableTable(page, "predictions", [["policy", null, (entry) => entry.policy], ["predicted job time", "time", (entry) => entry.predicted_time_ns]],
      analysis.ranking, "predicted-job-time"),
  ];
}

function patternTables(page, detail) {
  const analysis = page.study.data.analyses[detail.analysis], field = (key) => (entry) => entry[key];
  if (!analysis) return note("To add each allocation’s access pattern, run “umsim analyze TRACE --json FILE”, and make this page with “--analysis FILE”.");
  return [
    html("h3", {}, "Access patterns"), note(`From the ${analysis.source} of ${analysis.trace}, on ${counted(analysis.gpus, "GPU")}.`),
    sortableTable(page, "patterns", [["allocation", null, allocationLabel], ["size", "bytes", field("bytes")], ["class", null, field("class")],
      ["sharing", null, field("sharing")], ["writes", "share", field("write_share")], ["density", "share", field("density")],
      ["span", "bytes", field("span_bytes")], ["linearity", null, (entry) => entry.linearity?.toFixed(2) ?? "–"],
      ["repetition", "share", field("repetition")], ["90% reused in", "bytes", (entry) => entry.reuse_bytes || null], ["visits", "count", field("visits")],
    ], analysis.allocations, "-visits"),
    analysis.ranking.length > 0 && predictions(page, analysis, detail),
  ];
}

function configurationTable(page, { config }) {
  const rows = Object.entries({ ...page.study.data.config, ...config }).filter(([, value]) => value !== null);
  return fold(page, "configuration", "Configuration", textTable("configuration", [["key", "value"], ...rows], "text"));
}
