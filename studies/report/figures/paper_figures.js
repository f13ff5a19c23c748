/* The figures that papers on multi-GPU memory have: sharing, misses and the latency of faults. */

const SHARINGS = [
  { id: "pages-by-sharers", key: "pages_by_gpus", title: "Pages by the number of GPUs that use them", name: "share of pages" },
  { id: "accesses-by-sharers", key: "accesses_by_gpus", title: "Accesses by the number of GPUs that use their page", name: "share of accesses" },
];

const MISS_KINDS = [["first_tlb", "first TLB"], ["last_tlb", "last TLB"], ["faults", "faults"], ["l1_cache", "L1 cache"], ["l2_cache", "L2 cache"]];

/* `groups` each have a `name` and `runs`. There are only so many colours, so the last takes the rest. */
function sharingChart(groups, sharing) {
  function countsOf(run) { return run.detail && run.detail[sharing.key]; }
  const lists = groups.map(function (group) { return group.runs.map(countsOf).filter(function (counts) { return counts && sum(counts); }); });
  const gpus = largest(lists.map(function (all) { return largest(pluck(all, "length")); })), parts = Math.min(gpus, COLOURS.length);
  if (!(gpus > 1)) return gpus === 1 ? "There is only one GPU." : capitalised(MISSING) + ".";
  const rows = groups.map(function (group, i) {
    return { name: group.name, remark: lists[i].length ? "" : "no result", values: range(lists[i].length && parts).map(function (part) {
      return mean(lists[i].map(function (counts) { return sum(counts.slice(part, part + 1 < parts ? part + 1 : gpus)) / sum(counts); }));
    }) };
  });
  const names = range(parts).map(function (part) { return counted(part + 1, "GPU") + (part + 1 === parts && parts < gpus ? " or more" : ""); });
  return Object.assign(stackedBars({ rows, parts: names, unit: "share", name: sharing.name }, HALF_WIDTH),
    { remarks: [largest(pluck(lists, "length")) > 1 && "Each of a workload's runs weighs the same."] });
}

function missesChart(detail, room) {
  if (!detail.mpki_by_gpu || !detail.mpki_by_gpu.some(Boolean)) return "The trace does not count its instructions.";
  const series = MISS_KINDS.map(function (kind, i) {
    return { name: kind[1], style: styleOf(i), points: detail.mpki_by_gpu.map(function (mpki) { return mpki ? { value: mpki[kind[0]] } : null; }) };
  });
  const groups = detail.mpki_by_gpu.map(function (_, gpu) { return "gpu" + gpu; });
  return groupedBars({ groups, series, name: "misses per 1,000 instructions", unit: "rate" }, groups.length > 4 ? room : HALF_WIDTH);
}

/* A bar for each doubling of the latency. A bucket is [least, greatest, count]. */
function latencyChart(detail) {
  const buckets = detail.latency_buckets;
  if (!buckets || !buckets.length) return buckets ? "No GPU faulted." : capitalised(MISSING) + ".";
  function doublingOf(bucket) { return Math.floor(Math.log(Math.max(bucket[0], 1) + 0.5) / Math.LN2); }
  const first = doublingOf(buckets[0]), last = doublingOf(buckets[buckets.length - 1]);
  return shareBars(range(last - first + 1).map(function (i) {
    return ["under " + quantityText(Math.pow(2, first + i + 1), "time"), sum(pluck(buckets.filter(function (bucket) { return doublingOf(bucket) === first + i; }), 2))];
  }), "count", "faults");
}

function metricBars(study, runs, metric, room) {
  const axis = study.traceAxis, all = splitAlong(runs, study.seriesAxis), series = all.slice(0, COLOURS.length);
  const workloads = splitAlong(runs, axis).slice(0, MOST_SERIES);
  if (!runs.some(hasValue(metric))) return capitalised(MISSING) + ".";
  series.forEach(function (line) { line.points = averagesAlong(line.runs, axis, workloads, metric); });
  return Object.assign(groupedBars({ groups: pluck(workloads, "name"), series, name: metric.name, unit: metric.unit }, workloads.length > 3 ? room : HALF_WIDTH),
    { remarks: [meanRemark(study, runs, metric, [axis, study.seriesAxis]), seriesRemarks(series, all)] });
}

function paperSweepFigures(study, runs, subject) {
  const workloads = splitAlong(runs, study.traceAxis).slice(0, MOST_SERIES);
  return [
    SHARINGS.map(function (sharing) { return { id: sharing.id, title: sharing.title, subject, draw() { return sharingChart(workloads, sharing); } }; }),
    METRICS.filter(function (metric) { return metric.hasBars; }).map(function (metric) {
      return { id: metric.id, title: capitalised(metric.name), subject, draw(room) { return metricBars(study, runs, metric, room); } };
    }),
  ];
}

function paperRunFigures(run) {
  return [
    SHARINGS.map(function (sharing) {
      return { id: sharing.id + "-of-run", part: "pages", title: sharing.title, draw() { return sharingChart([{ name: "", runs: [run] }], sharing); } };
    }),
    { id: "mpki", part: "pages", title: "Misses on each GPU", draw(room) { return missesChart(run.detail, room); } },
    { id: "fault-latencies", part: "pages", title: "Faults by their latency", draw() { return latencyChart(run.detail); } },
  ];
}
