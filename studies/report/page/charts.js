/* Charts that know nothing of what they show. A missing value is null. */

const presentValues = (series) => series.flatMap(({ values }) => values).filter((value) => value !== null);

/* Bars rise or hang from 1. */
function ratioBars({ groups, series, title }) {
  const left = 70, slot = Math.max((FULL_WIDTH - left - 10) / groups.length, series.length * 5 + 10);
  const width = Math.round(left + slot * groups.length + 10);
  const key = legend(series.map(({ name }, i) => ({ name, colour: COLOURS[i] })), left, FULL_WIDTH);
  const area = plotArea(left, key.height, slot * groups.length, 250);
  const labelWidth = widest(groups, 150), upright = labelWidth < slot - 6;
  const scale = ratioScale(presentValues(series)), one = area.y(scale.at(1));
  const bar = Math.min((slot * 0.8) / series.length, 46);
  const bars = groups.map((group, position) => {
    const middle = left + slot * (position + 0.5);
    return [
      series.map(({ name, values }, i) => {
        if (values[position] === null) return null;
        const x = middle + (i - series.length / 2) * bar, y = area.y(scale.at(values[position]));
        return box(x, Math.min(y, one - 1), bar - 1, Math.max(Math.abs(y - one), 2), COLOURS[i],
          `${group}, ${name}: ${ratioText(values[position])}`);
      }),
      upright ? label(middle, area.bottom + 14, group, { width: slot - 6 })
        : label(middle + 4, area.bottom + 10, group, { anchor: "end", turn: 50, width: Math.min(150, middle * 1.4) }),
    ];
  });
  return canvas(width, Math.ceil(area.bottom + (upright ? 28 : 24 + labelWidth * 0.78)), key.nodes,
    leftAxis(area, scale, title), bars, rule(left, one, area.right, one, INK));
}

/* Plain numbers lie at their value, unless they grow by factors; anything else is spaced evenly. */
function positionsAlong(texts) {
  const numbers = texts.map(Number), least = smallest(numbers), span = largest(numbers) - least;
  const sorted = [...numbers].sort((a, b) => a - b), gaps = sorted.slice(1).map((number, i) => number - sorted[i]);
  const isLinear = span > 0 && largest(gaps) < 3.9 * smallest(gaps);
  const ranks = span > 0 ? numbers.map((number) => sorted.indexOf(number)) : texts.map((_, i) => i);
  return texts.map((_, i) => 0.06 + 0.88 * (isLinear ? (numbers[i] - least) / span : ranks[i] / Math.max(texts.length - 1, 1)));
}

/* `joined` is false where the positions have no order. */
function curves({ positions, series, xTitle, yTitle, scale, describe, joined }) {
  const left = 70, key = legend(series.map(({ name }, index) => ({ name, index })), left, HALF_WIDTH);
  const area = plotArea(left, key.height, HALF_WIDTH - left - 24, 220), along = positionsAlong(positions);
  const every = Math.ceil(positions.length / 10), room = Math.min(area.width / Math.min(positions.length, 10), 100);
  const ticks = positions.map((text, i) => [along[i], text, room]).filter((_, i) => i % every === 0);
  const lines = series.map(({ name, values }, index) => {
    const points = values.map((value, i) => value !== null && { x: area.x(along[i]), y: area.y(scale.at(value)),
      hint: `${name}, ${xTitle} ${positions[i]}: ${describe(value)}` }).filter(Boolean).sort((a, b) => a.x - b.x);
    return [
      joined && svg("polyline", { points: points.map(({ x, y }) => `${px(x)},${px(y)}`).join(" "), fill: "none",
        stroke: COLOURS[index], "stroke-width": 2 }),
      points.filter((_, i) => i % Math.ceil(points.length / 60) === 0).map(({ x, y, hint }) => marker(x, y, index, hint)),
    ];
  });
  return canvas(HALF_WIDTH, area.bottom + BOTTOM_AXIS_HEIGHT, key.nodes, leftAxis(area, scale, yTitle),
    bottomAxis(area, { at: (value) => value, ticks }, xTitle), lines);
}

/* Each row has a `name`, a value for each of the `parts`, and perhaps a `remark` at its end. */
function stackedBars({ rows, parts, scale, title, describe }) {
  const used = parts.map((name, i) => ({ name, colour: COLOURS[i] })).filter((_, i) => rows.some(({ values }) => values[i] > 0));
  const key = legend(parts.length > 1 ? used : [], 8, HALF_WIDTH), left = widest(rows.map(({ name }) => name), 190) + 12;
  const right = HALF_WIDTH - Math.max(widest(rows.map(({ remark = "" }) => remark), 130) + 10, 18);
  const area = plotArea(left, parts.length > 1 ? key.height : 4, right - left, rows.length * 24);
  const bars = rows.map(({ name, values, remark }, row) => {
    const y = area.top + row * 24 + 11, edge = (count) => area.x(scale.at(sum(values.slice(0, count))));
    return [
      label(left - 6, y, name, { anchor: "end", width: 190 }),
      values.map((value, i) => value > 0 &&
        box(edge(i), y - 9, edge(i + 1) - edge(i), 18, COLOURS[i], `${name}, ${parts[i]}: ${describe(value)}`)),
      remark && label(edge(values.length) + 6, y, remark, { anchor: "start", width: 130 }),
    ];
  });
  return canvas(HALF_WIDTH, area.bottom + BOTTOM_AXIS_HEIGHT, key.nodes, bars, bottomAxis(area, scale, title));
}

/* `cellAt(row, column)` gives null, or a `text`, a `shade` function and an `amount` of 0..1. */
function heatTable({ rows, columns, rowTitle, columnTitle, cellAt }) {
  const left = widest(rows, 220) + 34, labelWidth = widest(columns, 150);
  const room = left + columns.length * 66 > HALF_WIDTH ? FULL_WIDTH : HALF_WIDTH;
  const cell = Math.max(54, Math.min((room - left - 10) / columns.length, 130)), upright = labelWidth < cell - 4;
  const top = upright ? 42 : 34 + labelWidth * 0.78, right = left + cell * columns.length, bottom = top + 26 * rows.length;
  const cells = rows.map((rowName, row) => [
    label(left - 6, top + 26 * row + 13, rowName, { anchor: "end", width: 220 }),
    columns.map((columnName, column) => {
      const { text, shade, amount } = cellAt(row, column) ?? { text: "–", shade: () => "#f7f7f7", amount: 0 };
      const x = left + cell * column, y = top + 26 * row;
      return [box(x, y, cell - 1, 25, shade(amount), `${rowName}, ${columnName}: ${text}`),
        label(x + cell / 2, y + 13, text, { width: cell - 3, colour: amount > 0.62 ? "#fff" : INK })];
    }),
  ]);
  const headings = columns.map((name, column) => upright ? label(left + cell * (column + 0.5), top - 11, name, { width: 150 })
    : label(left + cell * (column + 0.5), top - 8, name, { anchor: "start", turn: 50, width: 150 }));
  return canvas(Math.max(Math.floor(right + (upright ? 10 : 80)), room), Math.ceil(bottom + 14), cells, headings,
    label(Math.max((left + right) / 2, textWidth(columnTitle) / 2 + 4), 10, columnTitle), label(10, (top + bottom) / 2, rowTitle, { turn: 90, width: bottom - top + 24 }));
}
