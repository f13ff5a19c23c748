/* Scales, axes, legends and colours. Everything is styled by attributes, so that a chart saved
 * alone looks the same. */

const HALF_WIDTH = 580, FULL_WIDTH = 1200;
const FONT = "Helvetica, Arial, sans-serif", FONT_PX = 13;
const INK = "#1c2430", GRID = "#e2e5ea", FRAME = "#7b8491";

/* Okabe and Ito's palette, for every kind of colour vision, and grey. */
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#222222", "#999999"];

function blend(from, to, amount) {
  return `rgb(${from.map((start, i) => Math.round(start + (to[i] - start) * amount)).join(",")})`;
}

const blueShade = (amount) => blend([236, 243, 250], [4, 58, 110], amount);
const orangeShade = (amount) => blend([253, 241, 228], [170, 66, 0], amount);

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT_PX}px ${FONT}`;
const textWidth = (text) => ruler.measureText(text).width;

function fitted(text, width) {
  const letters = Array.from(text).slice(0, 200);
  if (textWidth(text) <= width) return text;
  while (letters.length && textWidth(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

const widest = (texts, most) => Math.min(most, Math.ceil(largest(texts.map(textWidth))));
const px = (value) => Math.round(value * 100) / 100;
const tip = (text) => text && svg("title", {}, text);

function canvas(width, height, ...children) {
  const chart = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img",
    "font-family": FONT, "font-size": FONT_PX, fill: INK }, box(0, 0, width, height, "#fff"), children);
  if (width > FULL_WIDTH) chart.setAttribute("class", "overflowing");
  return chart;
}

function box(x, y, width, height, colour, hint) {
  return svg("rect", { x: px(x), y: px(y), width: px(width), height: px(height), fill: colour }, tip(hint));
}

function rule(x1, y1, x2, y2, stroke) {
  return svg("line", { x1: px(x1), y1: px(y1), x2: px(x2), y2: px(y2), stroke });
}

/* `y` is the middle of the letters. A text wider than `width` is cut, and shown whole on hover. */
function label(x, y, text, { anchor = "middle", width = Infinity, turn = 0, colour = INK } = {}) {
  const shown = fitted(text, width);
  const node = svg("text", { x: px(x), y: px(y + FONT_PX * 0.35), "text-anchor": anchor, fill: colour }, shown);
  if (turn) node.setAttribute("transform", `rotate(${-turn} ${px(x)} ${px(y)})`);
  return shown === text ? node : svg("g", {}, tip(text), node);
}

/* A scale has `at`, from a value to 0..1, and `ticks`, each [value, text]. */
function linearScale(most, size = 1, { rounded = true, steps = [1, 2, 5, 10] } = {}) {
  const span = most / size || 1, magnitude = 10 ** Math.floor(Math.log10(span / 6));
  const step = steps.map((factor) => factor * magnitude).find((candidate) => span / candidate <= 6.001);
  const end = rounded ? Math.ceil(span / step - 1e-9) * step : span, ticks = [];
  for (let i = 0; i * step <= end * (1 + 1e-9); i++) ticks.push([i * step * size, short(i * step)]);
  return { at: (value) => value / size / end, ticks };
}

/* It always holds 1. */
function ratioScale(ratios) {
  const least = smallest([1, ...ratios]), most = largest([1, ...ratios]), span = most / least;
  const factors = span > 500 ? [1] : span > 5 ? [1, 2, 5] : span > 1.7 ? [1, 1.5, 2, 3, 5, 7] : [1, 1.1, 1.25, 1.5, 2, 5, 6, 7, 8, 9];
  const marks = [];
  for (let power = Math.floor(Math.log10(least)) - 1; power <= Math.ceil(Math.log10(most)) + 1; power++)
    marks.push(...factors.map((factor) => factor * 10 ** power));
  const low = largest(marks.filter((mark) => mark <= least)), high = marks.find((mark) => mark >= most && mark > low);
  return { at: (value) => Math.log(value / low) / Math.log(high / low),
    ticks: marks.filter((mark) => mark >= low && mark <= high).map((mark) => [mark, `${short(mark)}×`]) };
}

/* The rectangle in which data is drawn. */
function plotArea(left, top, width, height) {
  return { left, top, width, height, right: left + width, bottom: top + height,
    x: (amount) => left + amount * width, y: (amount) => top + (1 - amount) * height };
}

function leftAxis(area, scale, title) {
  return [
    scale.ticks.map(([value, text]) => {
      const y = area.y(scale.at(value));
      return [rule(area.left, y, area.right, y, GRID), label(area.left - 6, y, text, { anchor: "end" })];
    }),
    rule(area.left, area.top, area.left, area.bottom, FRAME),
    label(11, area.y(0.5), title, { turn: 90, width: area.height + 30 }),
  ];
}

const BOTTOM_AXIS_HEIGHT = 46;

function bottomAxis(area, scale, title) {
  return [
    scale.ticks.map(([value, text, width]) => {
      const x = area.x(scale.at(value));
      return [rule(x, area.bottom, x, area.bottom + 4, FRAME), label(x, area.bottom + 14, text, { width })];
    }),
    rule(area.left, area.bottom, area.right, area.bottom, FRAME),
    label(area.x(0.5), area.bottom + 34, title, { width: area.width }),
  ];
}

const MARKERS = [
  "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-4-4h8v8h-8z", "m0-5l5 9h-10z", "m0-5.5l5 5.5l-5 5.5l-5-5.5z",
  "m0 5l5-9h-10z", "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z", "m-5 0l9-5v10z", "m5 0l-9-5v10z", "m-2-5h4v10h-4z",
];

function marker(x, y, index, hint) {
  return svg("path", { d: `M${px(x)} ${px(y)}${MARKERS[index]}`, fill: COLOURS[index], stroke: INK, "stroke-width": 0.5 }, tip(hint));
}

/* Entries have a `name`, and a `colour` or the `index` of a marker. */
function legend(entries, left, right) {
  const nodes = [];
  let x = left, y = 10;
  for (const entry of entries) {
    const width = Math.min(textWidth(entry.name), 260);
    if (x > left && x + 16 + width > right) [x, y] = [left, y + 19];
    nodes.push(entry.colour ? box(x, y - 6, 12, 12, entry.colour) : marker(x + 6, y, entry.index),
      label(x + 16, y, entry.name, { anchor: "start", width: 260 }));
    x += width + 32;
  }
  return { nodes, height: y + 20 };
}
