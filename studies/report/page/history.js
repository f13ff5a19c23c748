/* One run against time. */

function timeAxis(area, detail) {
  const { size, name } = unitFor(detail.time_ns, "time");
  return bottomAxis(area, linearScale(detail.time_ns, size, { rounded: false }), `time (${name})`);
}

/* The left edge and the width of a bin, of which the last ends with the run. */
function binSpan(area, detail, bin) {
  const edge = (index) => area.x(Math.min(1, share(index * detail.bin_ns, detail.time_ns)));
  return [edge(bin), edge(bin + 1) - edge(bin)];
}

const cellPath = (x, y, width, height) => `M${px(x)} ${px(y)}h${px(width)}v${px(height)}h${px(-width)}z`;

/* Cells of one look share a path, which keeps a saved figure small. */
function cellPaths(cells) {
  return [...groupBy(cells, ({ colour, opacity }) => `${colour} ${opacity}`).values()].map((group) =>
    svg("path", { d: group.map(({ path }) => path).join(""), fill: group[0].colour, "fill-opacity": group[0].opacity,
      "shape-rendering": "crispEdges" }));
}

const LAUNCH_COLOURS = ["#8d95a1", "#c3c8d0"];

function launchStrip(area, detail) {
  return detail.launches.map(([start, time], i) => {
    const x = area.x(share(start, detail.time_ns));
    return box(x, area.top - 10, Math.max(area.width * share(time, detail.time_ns), 0.5), 6, LAUNCH_COLOURS[i % 2], `launch ${i}: ${timeText(time)}`);
  });
}

const PAGE_EVENTS = [
  { key: "gpu_faults", name: "GPU faults", colour: COLOURS[0] },
  { key: "cpu_faults", name: "CPU faults", colour: COLOURS[2] },
  { key: "evictions", name: "evictions", colour: COLOURS[5] },
];

/* Each row of a history has a letter for each bin, from 'a' for one page up in powers of two. */
function pageEventsOf(history) {
  return PAGE_EVENTS.flatMap(({ key, colour }) => history[key].flatMap((letters, row) =>
    Array.from(letters, (letter, bin) => ({ row, bin, colour, level: letter.charCodeAt(0) - 96 })).filter(({ level }) => level > 0)));
}

function addressChart(detail, allocation) {
  const { history, bytes } = allocation, events = pageEventsOf(history), top = largest(events.map(({ level }) => level));
  const launches = detail.launches.length ? [{ name: "kernels", colour: LAUNCH_COLOURS[0] }] : [];
  const key = legend([...PAGE_EVENTS, ...launches], 62, HALF_WIDTH), area = plotArea(62, key.height + 6, HALF_WIDTH - 80, 192);
  const { size, name } = unitFor(bytes, "bytes"), height = (row) => area.y(Math.min(1, (row * history.row_bytes) / bytes));
  /* Events of several kinds share their cell. */
  const cells = [...groupBy(events, ({ row, bin }) => `${row} ${bin}`).values()].flatMap((kinds) =>
    kinds.map(({ row, bin, colour, level }, i) => {
      const [x, width] = binSpan(area, detail, bin), part = width / kinds.length;
      return { colour, opacity: px(0.4 + (0.6 * level) / top),
        path: cellPath(x + i * part, height(row + 1), part, height(row) - height(row + 1)) };
    }));
  return canvas(HALF_WIDTH, area.bottom + BOTTOM_AXIS_HEIGHT, key.nodes,
    leftAxis(area, linearScale(bytes, size, { rounded: false }), `offset in allocation (${name})`),
    launchStrip(area, detail), cellPaths(cells), timeAxis(area, detail));
}

function linkChart(detail) {
  const names = detail.links.map(({ from, to }) => `${from} → ${to}`), left = widest(names, 240) + 14;
  const series = detail.links.map(({ busy_percent: text }) => text.split(" ").map(Number));
  const most = largest([1, ...series.flat()]), area = plotArea(left, 44, FULL_WIDTH - left - 190, 19 * names.length);
  const cells = series.flatMap((percents, row) => percents.map((percent, bin) => {
    const [x, width] = binSpan(area, detail, bin);
    return { colour: blueShade(percent / most), opacity: 1, path: cellPath(x, area.top + 19 * row, width, 17) };
  }));
  const rows = detail.links.map(({ bytes, utilisation }, row) => [
    label(left - 6, area.top + 19 * row + 9, names[row], { anchor: "end", width: 240 }),
    label(area.right + 85, area.top + 19 * row + 9, percentText(utilisation), { anchor: "end" }),
    label(area.right + 175, area.top + 19 * row + 9, bytesText(bytes), { anchor: "end" }),
  ]);
  const key = [label(left, 12, "busy: 0%", { anchor: "start" }), label(left + 188, 12, `${most}%`, { anchor: "start" }),
    Array.from({ length: 12 }, (_, i) => box(left + 62 + 10 * i, 6, 10, 12, blueShade(i / 11))),
    detail.launches.length > 0 && [box(left + 250, 6, 12, 12, LAUNCH_COLOURS[0]), label(left + 266, 12, "kernels", { anchor: "start" })],
    label(area.right + 85, 32, "mean busy", { anchor: "end" }), label(area.right + 175, 32, "carried", { anchor: "end" })];
  return canvas(FULL_WIDTH, area.bottom + BOTTOM_AXIS_HEIGHT, key, launchStrip(area, detail), cellPaths(cells), rows,
    timeAxis(area, detail));
}
