/* What is drawn from the columns of results.csv. A new entry here is a new figure, in the page and for
 * `report --figure`, once the patterns in report.c take in its columns. */

function column(name) { return function (run) { return run.figure(name); }; }
function totalOf(run, columns) { return sum(columns.map(run.figure)); }

function movedBytes(run) {
  const copied = totalOf(run, ["migration.h2d.bytes", "migration.d2h.bytes", "migration.p2p.bytes"]);
  return isPresent(copied) ? copied : run.figure("moved.bytes");
}

/* Pages that need no copy are dropped, and are evicted all the same. */
function evictedBytes(run) { return totalOf(run, ["evictions.bytes", "evictions.dropped_bytes"]); }
function remoteShare(run) { return share(totalOf(run, ["accesses.remote_peer", "accesses.remote_host"]), run.figure("accesses.total")); }

/* Each has a curve against every axis, and one that `hasBars` also has those, by workload. */
const METRICS = [
  { id: "speed-up", name: "speed-up", unit: "ratio", average: geometricMean, interval: ["speedup.low", "speedup.high"],
    of(run) { return run.counts ? run.speedup : null; } },
  { id: "job-time", name: "job time", unit: "time", average: geometricMean, interval: ["seeds.least_ns", "seeds.most_ns"],
    of(run) { return run.figure("job_time_ns") || null; } },
  { id: "gpu-faults", name: "GPU faults", unit: "count", average: mean, of: column("faults.gpu") },
  { id: "bytes-moved", name: "bytes moved", unit: "bytes", average: mean, of: movedBytes },
  { id: "bytes-evicted", name: "bytes evicted", unit: "bytes", average: mean, of: evictedBytes },
  { id: "remote-accesses", name: "remote accesses", unit: "share", average: mean, of: remoteShare },
  { id: "tlb-mpki", name: "last-TLB misses per 1,000 instructions", unit: "rate", average: mean, of: column("mpki.last_tlb"), hasBars: true },
  { id: "fault-mpki", name: "faults per 1,000 instructions", unit: "rate", average: mean, of: column("mpki.faults"), hasBars: true },
  { id: "mean-fault-latency", name: "mean latency of a fault", unit: "time", average: mean, hasBars: true,
    of(run) { return run.figure("fault_latency.mean_ns") || null; } },
  { id: "total-energy", name: "energy", unit: "energy", average: mean, of: column("energy.total_nj"), hasBars: true },
];

/* Each gives the shares of its `parts` side by side for a sweep (as `id`), and their amounts for one run
 * (as `id`-of-run). A part is [column, name]. */
const BREAKDOWNS = [
  { id: "stalls", title: "Why warps stalled", name: "stall time", unit: "time", summed: "summed over warps",
    parts: [["stalls.translation_ns", "translation"], ["stalls.local_memory_ns", "local memory"], ["stalls.link_ns", "links"],
      ["stalls.fault_ns", "faults"], ["stalls.throttle_ns", "throttling"], ["stalls.barrier_ns", "barriers"]] },
  { id: "driver", title: "What the driver did", name: "the driver’s time", unit: "time", summed: "summed over its threads",
    parts: ["fetch", "unmap", "allocate", "zero", "copy", "evict", "map", "replay", "policy"]
      .map(function (work) { return ["driver." + work + "_ns", work]; }) },
  { id: "fault-latency", title: "Where a fault’s time went", name: "a fault’s latency", unit: "time", summed: "in the mean", keepsOrder: true,
    parts: [["gpu_walk", "GPU walk"], ["host_walk", "host walk"], ["queue", "queues"], ["service", "service"], ["copy", "copy and map"], ["replay", "replay"]]
      .map(function (stage) { return ["fault_latency.stages." + stage[0] + "_ns", stage[1]]; }) },
  { id: "energy", title: "Where the energy went", name: "energy", unit: "energy", summed: "of the whole machine",
    parts: [["energy.gpu_memory_nj", "GPU memory"], ["energy.host_memory_nj", "host memory"], ["energy.links_nj", "links"], ["energy.policies_nj", "policies"]] },
];

/* Null unless the file has every part, since shares of some would mislead. */
function partsOf(run, breakdown) {
  const amounts = pluck(breakdown.parts, 0).map(run.figure);
  return amounts.every(isPresent) ? amounts : null;
}
