/* The page's building blocks. Strings only ever become text nodes or attribute values.
 *
 * `page` is the study, the view that the address names, and the ways to change it. See main.js. */

function html(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && isPresent(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const note = (text) => html("p", { class: "note" }, text);
const warning = (text) => html("p", { class: "warning" }, text);

/* The keyboard can scroll it. */
const scroller = (name, content) => html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": name }, content);

function textTable(name, [headings, ...rows], kind) {
  return scroller(name, html("table", { class: kind },
    html("thead", {}, html("tr", {}, headings.map((text) => html("th", { scope: "col" }, text)))),
    html("tbody", {}, rows.map(([first, ...cells]) =>
      html("tr", {}, html("th", { scope: "row" }, String(first)), cells.map((cell) => html("td", {}, String(cell))))))));
}

/* A column is [heading, unit, valueOf], with no unit for text. The `rows` come in their usual order, which
 * is that of the column `usual`. A sort is the slug of a heading, with a minus before it for descending. */
function sortableTable(page, id, columns, rows, usual) {
  const sort = page.view.sorts[id] ?? usual, isDescending = sort.startsWith("-");
  const sorted = columns.find(([heading]) => slug(heading) === sort.replace(/^-/, ""));
  const ordered = sorted && sort !== usual ? sortedBy(isDescending ? [...rows].reverse() : rows, (row) => sorted[2](row) ?? -1) : rows;
  if (isDescending && ordered !== rows) ordered.reverse();
  const table = textTable(id, [pluck(columns, 0), ...ordered.map((row) =>
    columns.map(([, unit, valueOf]) => (unit ? quantityText(orNull(valueOf(row)), unit) : valueOf(row))))], `sortable ${id}`);
  table.querySelectorAll("thead th").forEach((cell, i) => {
    const [heading, unit] = columns[i], descends = columns[i] === sorted ? !isDescending : Boolean(unit);
    if (columns[i] === sorted) cell.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    cell.replaceChildren(html("button", { type: "button", id: `sort-${id}-${i}`,
      click: () => page.go({ sorts: { ...page.view.sorts, [id]: `${descends ? "-" : ""}${slug(heading)}` } }) }, heading));
  });
  return table;
}

function fold(page, id, summary, ...content) {
  const toggle = ({ target }) => target.isConnected && page.note({ open: [...page.view.open.filter((other) => other !== id), ...(target.open ? [id] : [])] });
  return html("details", { open: page.view.open.includes(id) && "", toggle }, html("summary", { id: `fold-${id}` }, summary), content);
}

/* Calls `choose` with the index of each new choice. Browsers would restore what a control last showed,
 * were it not for `autocomplete`. */
function menu(name, choices, chosen, choose) {
  const select = html("select", { name, id: `menu-${name}`, autocomplete: "off", change: () => choose(select.selectedIndex) },
    choices.map((choice) => html("option", {}, choice)));
  select.selectedIndex = chosen;
  return html("label", {}, `${name} `, select);
}

/* A file has the usual width, whatever the window's. */
function saveSvg(figure) {
  const href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(figureFileText(figure, figure.draw(FULL_WIDTH)))}`;
  html("a", { href, download: figureFileName(figure) }).click();
}

function figureElement(page, figure) {
  const chart = figure.draw(page.room), title = html("span", {}, figure.title);
  if (!chart.nodes) return html("figure", { "data-figure": figure.id }, html("figcaption", {}, title), note(chart));
  const drawing = new DOMParser().parseFromString(figureSvg(figure, chart), "image/svg+xml").documentElement;
  const name = `${figure.title}${figure.part && page.study.runs.length > 1 ? " in this run" : ""}`;
  return html("figure", { "data-figure": figure.id, class: chart.width > HALF_WIDTH && "wide" },
    html("figcaption", {}, title, html("button", { type: "button", "aria-label": `Save SVG: ${name}`, click: () => saveSvg(figure) }, "Save SVG")),
    chart.width > page.room ? scroller(name, drawing) : html("div", {}, drawing),
    fold(page, figure.id, html("span", { "aria-label": `Numbers: ${name}` }, "Numbers"), textTable(name, chart.numbers)));
}

const figureGrid = (page, figures) => html("div", { class: "figures" }, figures.map((figure) => figureElement(page, figure)));
