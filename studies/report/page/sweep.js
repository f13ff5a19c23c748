/* The comparison of a sweep's runs, and the controls that choose them. */

const MOST_MENU_LINES = 500;

/* A run that the menus no longer admit gives way to one that they do. */
function narrow(page, change) {
  const view = { ...page.view, ...change };
  page.go({ ...change, run: runsInView(page.study, view).includes(view.run) ? view.run : null });
}

function axisMenu(page, axis) {
  const chosen = page.view.filters[axis.index], listed = range(axis.labels.length).filter((i) => i < MOST_MENU_LINES || i === chosen);
  const positions = [null, ...sortedBy(listed, (position) => axis.magnitudes?.[position] ?? 0)];
  return menu(axis.name, positions.map((position) => axis.labels[position] ?? "all"), positions.indexOf(chosen), (choice) =>
    narrow(page, { filters: page.view.filters.map((old, index) => (index === axis.index ? positions[choice] : old)) }));
}

function seriesBoxes(page) {
  const axis = page.study.seriesAxis, listed = usualSeries(page.study);
  const tick = (position, isTicked) => narrow(page, { shown: [...page.view.shown.filter((other) => other !== position), ...(isTicked ? [position] : [])] });
  const boxes = listed.map((position) => html("label", {},
    html("input", { type: "checkbox", id: `show-${position}`, autocomplete: "off", checked: page.view.shown.includes(position) && "",
      change: ({ target }) => tick(position, target.checked) }), ` ${axis.names[position]}`));
  const buttons = [["Tick all", listed], ["Tick none", []]].map(([text, shown]) =>
    html("button", { type: "button", id: slug(text), click: () => narrow(page, { shown }) }, text));
  return html("div", { class: "controls", role: "group", "aria-label": axis.name }, boxes, listed.length > 4 && buttons,
    listed.length < axis.values.length && note(`These are the first of ${countText(axis.values.length)}.`));
}

function sweepSection(page) {
  const { study, view } = page, metrics = metricsOf(study), figures = sweepFigures(study, view, [view.metric]);
  return html("section", {}, html("h2", {}, "Comparison"),
    html("div", { class: "controls" }, study.variedAxes.filter((axis) => axis !== study.seriesAxis).map((axis) => axisMenu(page, axis)),
      curveAxes(study).length > 0 && menu("curves of", pluck(metrics, "name"), metrics.indexOf(view.metric), (choice) => page.go({ metric: metrics[choice] }))),
    seriesBoxes(page), figures.length ? figureGrid(page, figures) : note("No run has these values together."));
}
