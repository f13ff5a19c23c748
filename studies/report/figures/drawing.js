/* SVG as text: shapes, scales, axes, legends and colours. Everything is styled by attributes, so that
 * a figure looks the same in a page and alone. Only `label` and `tip` take users' text. */

const HALF_WIDTH = 580, FULL_WIDTH = 1200;
const FONT = "Helvetica, Arial, sans-serif", FONT_PX = 13, LINE_PX = 17;
const INK = "#1c2430", FAINT_INK = "#566070", GRID = "#e2e5ea", FRAME = "#7b8491";

/* Okabe and Ito's palette, for every kind of colour vision, and grey. */
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#222222", "#999999"];

const MARKERS = [
  "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-4-4h8v8h-8z", "m0-5l5 9h-10z", "m0-5.5l5 5.5l-5 5.5l-5-5.5z",
  "m0 5l5-9h-10z", "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z", "m-5 0l9-5v10z", "m5 0l-9-5v10z", "m-2-5h4v10h-4z",
];

/* A series has a style for good, by its number. Each time that the colours come round again, they
 * get another hatching and other markers. */
function styleOf(number) {
  const round = Math.floor(number / COLOURS.length);
  return { colour: COLOURS[number % COLOURS.length], marker: MARKERS[(number + round) % MARKERS.length], round };
}

function blend(from, to, amount) {
  return "rgb(" + from.map(function (start, i) { return Math.round(start + (to[i] - start) * amount); }).join(",") + ")";
}

/* Dark text is legible on every one of the tints. */
function blueShade(amount) { return blend([236, 243, 250], [4, 58, 110], amount); }
function blueTint(amount) { return blend([240, 246, 252], [104, 170, 224], amount); }
function orangeTint(amount) { return blend([253, 244, 233], [238, 150, 62], amount); }

/* In ems. They are those of DejaVu Sans, the widest of the fonts that stand in for Helvetica. */
const LETTER_WIDTHS = [[/[ijlI.,:;'| ]/, 0.32], [/[frt!()[\]\/-]/, 0.41], [/[mwMW%@…]/, 1], [/[a-z0-9_]/, 0.63], [/[A-Z]/, 0.73], [/[ -\u2dff]/, 0.84], [/[^]/, 1]];
const letterWidths = Object.create(null);

function letterWidth(letter) {
  if (!letterWidths[letter]) letterWidths[letter] = FONT_PX * LETTER_WIDTHS.filter(function (kind) { return kind[0].test(letter); })[0][1];
  return letterWidths[letter];
}

function textWidth(text) { return sum(text.split("").map(letterWidth)); }
function widest(texts, most) { return Math.min(most, Math.ceil(largest(texts.map(textWidth).concat(0)))); }

function lettersThatFit(text, width) {
  var count = 0;
  for (var used = 0; count < text.length && (used += letterWidth(text[count])) <= width;) count++;
  return /[\ud800-\udbff]/.test(text.charAt(count - 1)) ? count - 1 : count;
}

/* Names tend to differ at their ends, so it is the middle that is cut. */
function fitted(text, width) {
  if (textWidth(text) <= width) return text;
  const room = width - FONT_PX, backwards = text.split("").reverse().join("");
  const end = text.slice(text.length - lettersThatFit(backwards, 0.4 * room)).replace(/^[\udc00-\udfff]/, "");
  return text.slice(0, lettersThatFit(text, 0.6 * room)) + "…" + end;
}

function wrapped(text, width) {
  const count = lettersThatFit(text, width), blank = text.lastIndexOf(" ", count);
  if (count === text.length) return [text];
  return [text.slice(0, blank > 0 ? blank : count)].concat(wrapped(text.slice(blank > 0 ? blank + 1 : count), width));
}

/* Duktape would write a letter beyond U+FFFF as two, so those become references too. */
function escaped(text) {
  return String(text).replace(/[<>&"]|[\ud800-\udbff][\udc00-\udfff]/g, function (found) {
    const first = found.charCodeAt(0);
    return "&#" + (found.length > 1 ? (first - 0xd800) * 0x400 + found.charCodeAt(1) - 0xdc00 + 0x10000 : first) + ";";
  });
}

/* `content` is markup, in lists of any depth, of which anything false is left out. */
function element(tag, attributes, content) {
  const inner = flatten([content]).filter(Boolean).join("");
  const written = Object.keys(attributes).filter(function (name) { return isPresent(attributes[name]); })
    .map(function (name) { return " " + name + '="' + escaped(attributes[name]) + '"'; });
  return "<" + tag + written.join("") + (inner ? ">" + inner + "</" + tag + ">" : "/>");
}

function px(value) { return Math.round(value * 100 + 1e-6) / 100; }
function tip(text) { return text && element("title", {}, escaped(text)); }

function box(x, y, width, height, colour, hint) {
  return element("rect", { x: px(x), y: px(y), width: px(width), height: px(height), fill: colour }, tip(hint));
}

function styledBox(x, y, width, height, style, hint) {
  const id = "hatching-" + style.round, gap = style.round > 4 ? 8 : 4;
  return [box(x, y, width, height, style.colour, hint), style.round > 0 && [
    element("defs", {}, element("pattern", { id, width: gap, height: gap, patternUnits: "userSpaceOnUse",
      patternTransform: "rotate(" + [90, 45, 135, 0][style.round % 4] + ")" }, box(0, 0, gap, gap / 3, "#fff"))),
    box(x, y, width, height, "url(#" + id + ")", hint)]];
}

function rule(x1, y1, x2, y2, stroke) {
  return element("line", { x1: px(x1), y1: px(y1), x2: px(x2), y2: px(y2), stroke });
}

function whisker(x, y1, y2, stroke) {
  return element("path", { "class": "interval", d: "M" + px(x - 3) + " " + px(y1) + "h6m-3 0V" + px(y2) + "m-3 0h6", stroke, fill: "none" });
}

function marker(x, y, style, hint) {
  return element("path", { d: "M" + px(x) + " " + px(y) + style.marker, fill: style.colour, stroke: INK, "stroke-width": 0.5 }, tip(hint));
}

/* `y` is the middle of the letters. The options are `anchor`, `turn`, `colour`, and a `width` beyond
 * which the text is cut, and shown whole on hover. */
function label(x, y, text, options) {
  const given = options || {}, shown = fitted(text, given.width || Infinity);
  const node = element("text", { x: px(x), y: px(y + FONT_PX * 0.35), "text-anchor": given.anchor || "middle", fill: given.colour,
    transform: given.turn ? "rotate(" + -given.turn + " " + px(x) + " " + px(y) + ")" : null }, escaped(shown));
  return shown === text ? node : element("g", {}, [tip(text), node]);
}

/* A scale has `at`, from a value to 0..1, and `ticks`, each [value, text]. Unless it `isExact`, this
 * one ends at a tick. */
function linearScale(most, size, isExact) {
  const span = most / size || 1, magnitude = Math.pow(10, Math.floor(Math.log10(span / 6)));
  const step = magnitude * [1, 2, 5, 10].filter(function (factor) { return span / (factor * magnitude) <= 6.001; })[0];
  const end = isExact ? span : Math.ceil(span / step - 1e-9) * step;
  return { at(value) { return value / size / end; },
    ticks: range(Math.floor(end / step + 1e-9) + 1).map(function (i) { return [i * step * size, short(i * step)]; }) };
}

/* It always holds 1. */
function ratioScale(ratios) {
  const least = smallest(ratios.concat(1)), most = largest(ratios.concat(1)), span = most / least;
  const factors = span > 500 ? [1] : span > 5 ? [1, 2, 5] : span > 1.7 ? [1, 1.5, 2, 3, 5, 7] : [1, 1.1, 1.25, 1.5, 2, 5, 6, 7, 8, 9];
  const first = Math.floor(Math.log10(least)) - 1;
  const marks = flatten(range(Math.ceil(Math.log10(most)) + 2 - first).map(function (power) {
    return factors.map(function (factor) { return Number(factor + "e" + (first + power)); });
  }));
  const low = largest(marks.filter(function (mark) { return mark <= least * (1 + 1e-9); }));
  const high = smallest(marks.filter(function (mark) { return mark >= most * (1 - 1e-9) && mark > low; }));
  return { at(value) { return Math.log(value / low) / Math.log(high / low); },
    ticks: marks.filter(function (mark) { return mark >= low && mark <= high; }).map(function (mark) { return [mark, short(mark) + "×"]; }) };
}

/* A scale that holds the values, with the `title` of its axis. */
function scaleFor(values, unit, name) {
  if (unit === "ratio") return Object.assign(ratioScale(values), { title: name + " (log scale)" });
  const most = largest(values.concat(0)), multiple = unitFor(most, unit);
  return Object.assign(linearScale(most, multiple.size), { title: multiple.name ? name + " (" + multiple.name + ")" : name });
}

/* The rectangle in which data is drawn. */
function plotArea(left, top, width, height) {
  return { left, top, width, height, right: left + width, bottom: top + height,
    x(amount) { return left + amount * width; }, y(amount) { return top + (1 - amount) * height; } };
}

function leftAxis(area, scale, title) {
  return [
    scale.ticks.map(function (tick) {
      const y = area.y(scale.at(tick[0]));
      return [rule(area.left, y, area.right, y, GRID), label(area.left - 6, y, tick[1], { anchor: "end" })];
    }),
    rule(area.left, area.top, area.left, area.bottom, FRAME),
    label(11, area.y(0.5), title, { turn: 90, width: area.height + 30 }),
  ];
}

const BOTTOM_AXIS_HEIGHT = 46;

/* A tick may have a third entry, the room for its text. */
function bottomAxis(area, scale, title) {
  return [
    scale.ticks.map(function (tick) {
      const x = area.x(scale.at(tick[0]));
      return [rule(x, area.bottom, x, area.bottom + 4, FRAME), label(x, area.bottom + 14, tick[1], { width: tick[2] })];
    }),
    rule(area.left, area.bottom, area.right, area.bottom, FRAME),
    label(area.x(0.5), area.bottom + 34, title, { width: Math.max(area.width, 300) }),
  ];
}

/* Entries have a `name` and a `style`. */
function legend(entries, left, right, showsMarkers) {
  var x = left, y = 10;
  const nodes = entries.map(function (entry) {
    const width = Math.min(textWidth(entry.name), 260), wraps = x > left && x + 16 + width > right, start = wraps ? left : x;
    y += wraps ? 19 : 0;
    x = start + width + 32;
    return [showsMarkers ? marker(start + 6, y, entry.style) : styledBox(start, y - 6, 12, 12, entry.style),
      label(start + 16, y, entry.name, { anchor: "start", width: 260 })];
  });
  return { nodes, height: y + 20 };
}

/* The whole file: a chart, and under it the caption that says what it shows. */
function svgText(chart, title, caption) {
  const lines = wrapped(caption, Math.min(chart.width, FULL_WIDTH) - 16), height = Math.ceil(chart.height + LINE_PX * lines.length + 8);
  const under = lines.map(function (line, i) { return label(8, chart.height + 10 + LINE_PX * i, line, { anchor: "start", colour: FAINT_INK }); });
  return element("svg", { xmlns: "http://www.w3.org/2000/svg", width: chart.width, height, viewBox: "0 0 " + chart.width + " " + height,
    role: "img", "aria-label": title, "font-family": FONT, "font-size": FONT_PX, fill: INK },
  [element("desc", {}, escaped(caption)), box(0, 0, chart.width, height, "#fff"), chart.nodes, element("g", { "class": "caption" }, under)]);
}
