/* Charts that know nothing of what they show. Each gives its `width`, `height` and `nodes`, and the
 * same `numbers` as a table of texts, headings first.
 *
 * A series has a `name`, a `style` and `points`. A point is null where it is missing, or has a `value`,
 * perhaps an interval from `low` to `high`, and perhaps the `count` of runs that should be shown. */

function hasInterval(point) { return point.high > point.low; }

function extentOf(series) {
  return flatten(flatten(pluck(series, "points")).filter(isPresent).map(function (point) {
    return hasInterval(point) ? [point.value, point.low, point.high] : point.value;
  }));
}

function countRemark(point) { return point.count ? " (n=" + point.count + ")" : ""; }

function pointText(point, unit) {
  if (!point) return "–";
  return quantityText(point.value, unit) + countRemark(point) +
    (hasInterval(point) ? " [" + quantityText(point.low, unit) + " to " + quantityText(point.high, unit) + "]" : "");
}

function numbersOfSeries(corner, columns, series, unit) {
  return [[corner].concat(columns)].concat(series.map(function (line) {
    return [line.name].concat(line.points.map(function (point) { return pointText(point, unit); }));
  }));
}

/* A bar for each of the `series` in each of the `groups`, of `name` in `unit`. Ratios rise or hang from
 * 1. */
function groupedBars(spec, room) {
  const groups = spec.groups, series = spec.series, left = 70;
  const slot = Math.max((room - left - 10) / groups.length, series.length * 5 + 10), key = legend(series, left, room);
  const area = plotArea(left, key.height, slot * groups.length, 250), scale = scaleFor(extentOf(series), spec.unit, spec.name);
  const labelWidth = widest(groups, 150), isUpright = labelWidth < slot - 6, bar = Math.min((slot * 0.8) / series.length, 46);
  function height(value) { return area.y(scale.at(value)); }
  const base = height(spec.unit === "ratio" ? 1 : 0);
  const bars = groups.map(function (group, position) {
    const middle = left + slot * (position + 0.5);
    return [
      series.map(function (line, i) {
        const point = line.points[position], x = middle + (i - series.length / 2) * bar;
        if (!point) return label(x + bar / 2, base - 8, "×", { colour: FAINT_INK });
        const y = height(point.value), length = Math.max(Math.abs(y - base), 2);
        return [styledBox(x, (y + base - length) / 2, bar - 1, length, line.style, group + ", " + line.name + ": " + pointText(point, spec.unit)),
          hasInterval(point) && whisker(x + (bar - 1) / 2, height(point.low), height(point.high), INK)];
      }),
      isUpright ? label(middle, area.bottom + 14, group, { width: slot - 6 })
        : label(middle + 4, area.bottom + 10, group, { anchor: "end", turn: 50, width: Math.min(150, middle * 1.4) }),
    ];
  });
  return { width: Math.round(area.right + 10), height: area.bottom + (isUpright ? 28 : 24 + labelWidth * 0.78),
    nodes: [key.nodes, leftAxis(area, scale, scale.title), bars, rule(left, base, area.right, base, INK)],
    numbers: numbersOfSeries(spec.name, groups, series, spec.unit) };
}

/* Ascending numbers lie at their value, unless they grow by factors. Anything else is spaced evenly. */
function placesAlong(magnitudes) {
  const span = magnitudes[magnitudes.length - 1] - magnitudes[0];
  const gaps = magnitudes.slice(1).map(function (number, i) { return number - magnitudes[i]; });
  const isLinear = magnitudes.every(isPresent) && span > 0 && largest(gaps) < 3.9 * smallest(gaps);
  return magnitudes.map(function (number, i) {
    return 0.08 + 0.84 * (isLinear ? (number - magnitudes[0]) / span : i / Math.max(magnitudes.length - 1, 1));
  });
}

/* The `series` over `positions`, which have `magnitudes`. Points are linked only if it `isJoined`. */
function curves(spec) {
  const positions = spec.positions, left = 70, key = legend(spec.series, left, HALF_WIDTH, true), along = placesAlong(spec.magnitudes);
  const area = plotArea(left, key.height, HALF_WIDTH - left - 24, 220), scale = scaleFor(extentOf(spec.series), spec.unit, spec.name);
  const room = Math.min(area.width / Math.min(positions.length, 10), 120);
  const ticks = positions.map(function (text, i) { return [along[i], text, room]; })
    .filter(function (_, i) { return i % Math.ceil(positions.length / 10) === 0; });
  function height(value) { return area.y(scale.at(value)); }
  const lines = spec.series.map(function (line) {
    const present = range(positions.length).filter(function (i) { return line.points[i]; });
    const path = present.map(function (i) { return (line.points[i - 1] ? "L" : "M") + px(area.x(along[i])) + " " + px(height(line.points[i].value)); });
    return [
      spec.isJoined && present.length > 1 && element("path", { "class": "curve", d: path.join(""), fill: "none", stroke: line.style.colour, "stroke-width": 2 }),
      present.filter(function (_, n) { return n % Math.ceil(present.length / 60) === 0; }).map(function (i) {
        const point = line.points[i], x = area.x(along[i]);
        return [hasInterval(point) && whisker(x, height(point.low), height(point.high), line.style.colour),
          marker(x, height(point.value), line.style, line.name + ", " + spec.axisName + " " + positions[i] + ": " + pointText(point, spec.unit)),
          point.count && label(x + 7, height(point.value), "n=" + point.count, { anchor: "start", colour: FAINT_INK })];
      }),
    ];
  });
  return { width: HALF_WIDTH, height: area.bottom + BOTTOM_AXIS_HEIGHT,
    nodes: [key.nodes, leftAxis(area, scale, scale.title), bottomAxis(area, { at: Number, ticks }, spec.axisTitle), lines],
    numbers: numbersOfSeries(spec.axisName, positions, spec.series, spec.unit) };
}

/* Each of the `rows` has a `name`, `values` for the `parts`, and perhaps a `remark` at its end. */
function stackedBars(spec, width) {
  const rows = spec.rows, parts = spec.parts.map(function (name, i) { return { name, style: styleOf(i) }; });
  const used = parts.filter(function (_, i) { return parts.length > 1 && rows.some(function (row) { return row.values[i] > 0; }); });
  const key = legend(used, 8, width), nameRoom = width * (width > HALF_WIDTH ? 0.5 : 0.34), left = widest(pluck(rows, "name"), nameRoom) + 12;
  const right = width - Math.max(widest(pluck(rows, "remark").filter(Boolean), 140) + 10, 18);
  const area = plotArea(left, used.length ? key.height : 4, right - left, rows.length * 24);
  const scale = scaleFor(spec.unit === "share" ? [1] : pluck(rows, "values").map(sum), spec.unit, spec.name);
  const bars = rows.map(function (row, number) {
    const y = area.top + number * 24 + 11;
    function edge(count) { return area.x(scale.at(sum(row.values.slice(0, count)))); }
    return [
      label(left - 6, y, row.name, { anchor: "end", width: nameRoom }),
      row.values.map(function (value, i) {
        const hint = row.name + (parts.length > 1 ? ", " + parts[i].name : "") + ": " + quantityText(value, spec.unit);
        return value > 0 && styledBox(edge(i), y - 9, edge(i + 1) - edge(i), 18, parts[i].style, hint);
      }),
      row.remark && label(edge(row.values.length) + 6, y, row.remark, { anchor: "start", width: 140 }),
    ];
  });
  return { width, height: area.bottom + BOTTOM_AXIS_HEIGHT, nodes: [key.nodes, bars, bottomAxis(area, scale, scale.title)],
    numbers: [[""].concat(spec.parts)].concat(rows.map(function (row) {
      return [row.name].concat(parts.map(function (_, i) { return quantityText(orNull(row.values[i]), spec.unit); }));
    })) };
}

/* A bar for each of the `entries`, [name, value], with its share of them all. */
function shareBars(entries, unit, name, width) {
  const total = sum(pluck(entries, 1));
  const rows = entries.map(function (entry) {
    return { name: entry[0], values: [entry[1]], remark: quantityText(entry[1], unit) + " (" + quantityText(share(entry[1], total), "share") + ")" };
  });
  return stackedBars({ rows, parts: [name], unit, name }, width || HALF_WIDTH);
}

/* A row for each of the `series`, under `columns`. `tintOf` gives a value's colour. */
function heatTable(spec, room) {
  const series = spec.series, columns = spec.columns, left = widest(pluck(series, "name"), 220) + 34, labelWidth = widest(columns, 150);
  const points = flatten(pluck(series, "points")).filter(isPresent);
  function linesOf(point) {
    return !point ? ["–"] : [quantityText(point.value, spec.unit), hasInterval(point) && threeDigits(point.low) + "–" + threeDigits(point.high),
      countRemark(point).trim()].filter(Boolean);
  }
  const rowHeight = 11 + 15 * largest(pluck(points.map(linesOf), "length").concat(1));
  const least = Math.max(54, widest(flatten(points.map(linesOf)), 130) + 8);
  const width = left + columns.length * (least + 12) > HALF_WIDTH ? room : HALF_WIDTH;
  const cell = Math.max(least, Math.min((width - left - 10) / columns.length, 130)), isUpright = labelWidth < cell - 4;
  const top = isUpright ? 42 : 34 + labelWidth * 0.78, right = left + cell * columns.length, bottom = top + rowHeight * series.length;
  const cells = series.map(function (line, row) {
    const y = top + rowHeight * row;
    return [label(left - 6, y + rowHeight / 2, line.name, { anchor: "end", width: 220 }), line.points.map(function (point, column) {
      const x = left + cell * column;
      return [box(x, y, cell - 1, rowHeight - 1, point ? spec.tintOf(point.value) : "#f7f7f7", line.name + ", " + columns[column] + ": " + pointText(point, spec.unit)),
        linesOf(point).map(function (text, i, all) { return label(x + cell / 2, y + rowHeight / 2 + 15 * (i - (all.length - 1) / 2), text); })];
    })];
  });
  const headings = columns.map(function (name, column) {
    const x = left + cell * (column + 0.5);
    return isUpright ? label(x, top - 11, name, { width: 150 }) : label(x, top - 8, name, { anchor: "start", turn: 50, width: 150 });
  });
  return { width: Math.max(Math.floor(right + (isUpright ? 10 : 80)), width), height: bottom + 14,
    nodes: [cells, headings, label(Math.max((left + right) / 2, textWidth(spec.columnTitle) / 2 + 4), 10, spec.columnTitle),
      label(10, (top + bottom) / 2, spec.rowTitle, { turn: 90, width: bottom - top + 24 })],
    numbers: numbersOfSeries(spec.rowTitle, columns, series, spec.unit) };
}
