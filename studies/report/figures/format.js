/* Numbers and names as text, and the little arithmetic that figures need.
 *
 * The scripts in this folder run in the page, and in Duktape for `report --figure`. So they keep to
 * ECMAScript 5, with `const` and short object literals, and they know of no document. */

const UNITS = {
  time: { base: 1000, names: ["ns", "µs", "ms", "s"] },
  bytes: { base: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] },
  energy: { base: 1000, names: ["nJ", "µJ", "mJ", "J"] },
  count: { base: 1000, names: ["", "thousands", "millions", "billions"] },
};

const MISSING = "not in this file";

/* The multiple of the unit in which `value` reads best. */
function unitFor(value, unit) {
  if (unit === "share") return { size: 0.01, name: "%" };
  if (unit === "rate") return { size: 1, name: "" };
  var power = 0;
  while (power + 1 < UNITS[unit].names.length && value >= Math.pow(UNITS[unit].base, power + 1)) power++;
  return { size: Math.pow(UNITS[unit].base, power), name: UNITS[unit].names[power] };
}

function threeDigits(value) { return value >= 99.95 ? value.toFixed(0) : value.toPrecision(3); }
function short(value) { return String(Number(value.toPrecision(4))); }
function countText(value) { return value.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ","); }
function counted(count, noun) { return countText(count) + " " + noun + (count === 1 ? "" : "s"); }
function capitalised(text) { return text.charAt(0).toUpperCase() + text.slice(1); }
function slug(text) { return text.toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, ""); }

/* The unit is one of UNITS, "share", "rate" or "ratio". Null is a value that is missing. */
function quantityText(value, unit) {
  if (value === null) return "–";
  if (unit === "ratio") return threeDigits(value) + "×";
  if (unit === "share") return (100 * value).toFixed(1) + "%";
  if (unit === "rate" && value) return threeDigits(value);
  if (unit === "count" || !value) return countText(value);
  const multiple = unitFor(value, unit);
  return (multiple.size > 1 ? threeDigits(value / multiple.size) : value.toFixed(0)) + " " + multiple.name;
}

function isPresent(value) { return value !== null && value !== undefined; }
function orNull(value) { return isPresent(value) ? value : null; }
function pluck(list, key) { return list.map(function (item) { return item[key]; }); }
function find(list, key, value) { return list[pluck(list, key).indexOf(value)]; }
function contains(list, item) { return list.indexOf(item) >= 0; }

function range(count) {
  const list = [];
  while (list.length < count) list.push(list.length);
  return list;
}

function flatten(list, into) {
  const flat = into || [];
  list.forEach(function (item) { Array.isArray(item) ? flatten(item, flat) : flat.push(item); });
  return flat;
}

/* Ascending, with ties in their old order, which not every engine's sort keeps. */
function sortedBy(list, keyOf) {
  const keyed = list.map(function (item, index) { return { item, index, key: keyOf(item) }; });
  return pluck(keyed.sort(function (a, b) { return a.key < b.key ? -1 : a.key > b.key ? 1 : a.index - b.index; }), "item");
}

/* Each group has its `key` and its `items`, in the order in which they first appear. */
function groupBy(items, keyOf) {
  const groups = [], byKey = Object.create(null);
  items.forEach(function (item) {
    const key = keyOf(item);
    if (!byKey[key]) groups.push(byKey[key] = { key, items: [] });
    byKey[key].items.push(item);
  });
  return groups;
}

function areDistinct(texts) { return groupBy(texts, String).length === texts.length; }

/* These give null if anything that they need is missing. */
function sum(values) { return values.every(isPresent) ? values.reduce(function (a, b) { return a + b; }, 0) : null; }
function share(part, whole) { return !isPresent(part) || !isPresent(whole) ? null : whole ? part / whole : 0; }
function mean(values) { return values.length ? sum(values) / values.length : null; }
function geometricMean(values) { return values.length ? Math.exp(mean(values.map(Math.log))) : null; }

function largest(values) { return values.reduce(function (a, b) { return Math.max(a, b); }, -Infinity); }
function smallest(values) { return values.reduce(function (a, b) { return Math.min(a, b); }, Infinity); }
