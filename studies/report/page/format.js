/* Numbers and names as text, and the little arithmetic that the page does. */

const UNITS = {
  time: { base: 1000, names: ["ns", "µs", "ms", "s"] },
  bytes: { base: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] },
  count: { base: 1000, names: ["", "thousands", "millions", "billions"] },
};

/* The multiple of the unit in which `value` reads best. */
function unitFor(value, unit) {
  const { base, names } = UNITS[unit];
  let power = 0;
  while (power + 1 < names.length && value >= base ** (power + 1)) power++;
  return { size: base ** power, name: names[power] };
}

const threeDigits = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));
const short = (value) => String(Number(value.toPrecision(4)));
const ratioText = (value) => `${threeDigits(value)}×`;
const percentText = (share) => `${(100 * share).toFixed(1)}%`;
const countText = (value) => Math.round(value).toLocaleString("en-US");

function quantityText(value, unit) {
  if (unit === "count" || !value) return countText(value);
  const { size, name } = unitFor(value, unit);
  return `${size > 1 ? threeDigits(value / size) : Math.round(value)} ${name}`;
}

const timeText = (ns) => quantityText(ns, "time");
const bytesText = (bytes) => quantityText(bytes, "bytes");

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const smallest = (values) => values.reduce((least, value) => Math.min(least, value), Infinity);
const share = (part, whole) => (whole ? part / whole : 0);
const mean = (values) => (values.length ? sum(values) / values.length : null);
const geometricMean = (values) => (values.length ? Math.exp(mean(values.map(Math.log))) : null);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/* Traces without their folder, suffix or parameters, as far as they stay distinct. */
function shortTraceNames(names) {
  const plain = names.map((name) =>
    name.startsWith("gen:") ? name.slice(4) : name.replace(/^.*\/(?=.)|\.umt(\.txt)?(\.zst)?$/g, ""));
  const bare = plain.map((name, i) => (names[i].startsWith("gen:") ? name.split(",")[0] : name));
  return [bare, plain].find((list) => new Set(list).size === names.length) ?? names;
}
