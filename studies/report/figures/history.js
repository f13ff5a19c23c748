/* Charts of one run against time. */

function timeAxis(area, detail) {
  const multiple = unitFor(detail.time_ns, "time");
  return bottomAxis(area, linearScale(detail.time_ns, multiple.size, true), "time (" + multiple.name + ")");
}

/* The last bin ends with the run. */
function binStart(detail, bin) { return Math.min(bin * detail.bin_ns, detail.time_ns); }
function binEdge(area, detail, bin) { return area.x(share(binStart(detail, bin), detail.time_ns)); }

function cellPath(x, y, width, height) { return "M" + px(x) + " " + px(y) + "h" + px(width) + "v" + px(height) + "h" + px(-width) + "z"; }

/* Cells of one look share a path, which keeps a saved figure small. */
function cellPaths(cells) {
  return groupBy(flatten(cells), function (cell) { return cell.colour + cell.opacity; }).map(function (group) {
    return element("path", { d: pluck(group.items, "path").join(""), fill: group.items[0].colour, "fill-opacity": group.items[0].opacity,
      "shape-rendering": "crispEdges" });
  });
}

const LAUNCH_COLOURS = ["#8d95a1", "#c3c8d0"];

function launchStrip(area, detail) {
  return detail.launches.map(function (span, i) {
    return box(area.x(share(span[0], detail.time_ns)), area.top - 10, Math.max(area.width * share(span[1], detail.time_ns), 0.5), 6,
      LAUNCH_COLOURS[i % 2], "launch " + i + ": " + quantityText(span[1], "time"));
  });
}

const PAGE_EVENTS = [
  { key: "gpu_faults", name: "GPU faults", style: styleOf(0) },
  { key: "cpu_faults", name: "CPU faults", style: styleOf(2) },
  { key: "evictions", name: "evictions", style: styleOf(5) },
];

/* Each row of a history has a letter for each bin, from 'a' for one page up in powers of two. */
function pageEventsOf(history) {
  return flatten(PAGE_EVENTS.map(function (kind) {
    return history[kind.key].map(function (letters, row) {
      return letters.split("").map(function (letter, bin) { return { row, bin, kind, level: letter.charCodeAt(0) - 96 }; });
    });
  })).filter(function (event) { return event.level > 0; });
}

function eventSpans(detail, allocation, events) {
  return [["pages with", "from", "until", "from offset", "up to"]].concat(groupBy(events, function (event) { return event.kind.name; }).map(function (group) {
    const bins = pluck(group.items, "bin"), rows = pluck(group.items, "row"), rowBytes = allocation.history.row_bytes;
    return [group.key, quantityText(binStart(detail, smallest(bins)), "time"), quantityText(binStart(detail, largest(bins) + 1), "time"),
      quantityText(smallest(rows) * rowBytes, "bytes"), quantityText(Math.min((largest(rows) + 1) * rowBytes, allocation.bytes), "bytes")];
  }));
}

function addressChart(detail, allocation) {
  const events = pageEventsOf(allocation.history), top = largest(pluck(events, "level")), multiple = unitFor(allocation.bytes, "bytes");
  const key = legend(PAGE_EVENTS.concat(detail.launches.length ? { name: "kernels", style: { colour: LAUNCH_COLOURS[0] } } : []), 62, HALF_WIDTH);
  const area = plotArea(62, key.height + 6, HALF_WIDTH - 80, 192);
  function height(row) { return area.y(Math.min(1, share(row * allocation.history.row_bytes, allocation.bytes))); }
  /* Events of several kinds share their cell. */
  const cells = groupBy(events, function (event) { return event.row + " " + event.bin; }).map(function (cell) {
    return cell.items.map(function (event, i) {
      const x = binEdge(area, detail, event.bin), part = (binEdge(area, detail, event.bin + 1) - x) / cell.items.length;
      return { colour: event.kind.style.colour, opacity: px(0.4 + (0.6 * event.level) / top),
        path: cellPath(x + i * part, height(event.row + 1), part, height(event.row) - height(event.row + 1)) };
    });
  });
  return { width: HALF_WIDTH, height: area.bottom + BOTTOM_AXIS_HEIGHT, numbers: eventSpans(detail, allocation, events),
    nodes: [key.nodes, leftAxis(area, linearScale(allocation.bytes, multiple.size, true), "offset in allocation (" + multiple.name + ")"),
      launchStrip(area, detail), cellPaths(cells), timeAxis(area, detail)] };
}

const MOST_DECIDED_ALLOCATIONS = 24;

/* A decision holds until the next one for its allocation. */
function decisionChart(detail, width) {
  const rows = groupBy(detail.decisions, function (decision) { return decision.address + " " + decision.allocation; }).slice(0, MOST_DECIDED_ALLOCATIONS);
  const known = ["map", "keep", "partition", "duplicate", "stream"];
  const treatments = groupBy(detail.decisions, function (decision) { return decision.treatment; }).map(function (group, i) {
    return { name: group.key, style: styleOf(known.indexOf(group.key) < 0 ? known.length + i : known.indexOf(group.key)) };
  });
  const left = widest(rows.map(function (row) { return row.items[0].allocation; }), 200) + 14;
  const key = legend(treatments.concat(detail.launches.length ? { name: "kernels", style: { colour: LAUNCH_COLOURS[0] } } : []), left, width);
  const area = plotArea(left, key.height + 16, width - left - 210, 19 * rows.length);
  const bars = rows.map(function (row, i) {
    const y = area.top + 19 * i;
    return [label(left - 6, y + 9, row.items[0].allocation, { anchor: "end", width: 200 }),
      label(area.right + 10, y + 9, row.items[row.items.length - 1].reason, { anchor: "start", width: 195 }),
      row.items.map(function (decision, k) {
        const x = area.x(share(decision.time_ns, detail.time_ns)), end = k + 1 < row.items.length ? row.items[k + 1].time_ns : detail.time_ns;
        return box(x, y, Math.max(area.x(share(end, detail.time_ns)) - x, 0.5), 17, find(treatments, "name", decision.treatment).style.colour,
          quantityText(decision.time_ns, "time") + ": " + decision.treatment + " (" + decision.reason + ")");
      })];
  });
  const numbers = detail.decisions.map(function (decision) {
    return [decision.allocation, quantityText(decision.time_ns, "time"), decision.treatment, decision.reason];
  });
  return { width, height: area.bottom + BOTTOM_AXIS_HEIGHT, numbers: [["allocation", "from", "treatment", "because it is"]].concat(numbers),
    nodes: [key.nodes, launchStrip(area, detail), bars, timeAxis(area, detail)] };
}

function linkChart(detail, width) {
  const percents = detail.links.map(function (link) { return link.busy_percent.split(" ").map(Number); }), most = largest(flatten(percents).concat(1));
  const numbers = detail.links.map(function (link, row) {
    return [link.from + " → " + link.to, quantityText(link.utilisation, "share"), quantityText(link.bytes, "bytes"), largest(percents[row]) + "%"];
  });
  const left = widest(pluck(numbers, 0), 200) + 14, area = plotArea(left, 44, width - left - 190, 19 * numbers.length);
  const cells = percents.map(function (bins, row) {
    return bins.map(function (percent, bin) {
      const x = binEdge(area, detail, bin);
      return { colour: blueShade(percent / most), opacity: 1, path: cellPath(x, area.top + 19 * row, binEdge(area, detail, bin + 1) - x, 17) };
    });
  });
  const rows = [["", "mean busy", "carried"]].concat(numbers).map(function (texts, row) {
    const y = area.top + 19 * row - 10;
    return [label(left - 6, y, texts[0], { anchor: "end", width: 200 }), label(area.right + 85, y, texts[1], { anchor: "end" }),
      label(area.right + 175, y, texts[2], { anchor: "end" })];
  });
  const key = [label(left, 12, "busy: 0%", { anchor: "start" }), label(left + 190, 12, most + "%", { anchor: "start" }),
    range(12).map(function (i) { return box(left + 66 + 10 * i, 6, 10, 12, blueShade(i / 11)); }),
    detail.launches.length > 0 && [box(left + 250, 6, 12, 12, LAUNCH_COLOURS[0]), label(left + 266, 12, "kernels", { anchor: "start" })]];
  return { width, height: area.bottom + BOTTOM_AXIS_HEIGHT, numbers: [["link", "mean busy", "carried", "at most busy"]].concat(numbers),
    nodes: [key, launchStrip(area, detail), cellPaths(cells), rows, timeAxis(area, detail)] };
}
