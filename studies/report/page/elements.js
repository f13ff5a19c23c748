/* The page's building blocks. Strings only ever become text nodes or attribute values. */

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const note = (text) => html("p", { class: "note" }, text);
const figures = (...list) => html("div", { class: "figures" }, list);
const replaceContent = (node, ...children) => node.replaceChildren(html("div", {}, children));

function table(headings, rows, attributes = {}) {
  const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, String(cell))));
  return html("div", { class: "scroll" },
    html("table", attributes, line("th", headings), rows.map((cells) => line("td", cells))));
}

/* Calls `choose` with the index of each new choice. */
function menu(name, choices, choose, chosen = 0) {
  const select = html("select", { name }, choices.map((choice) => html("option", {}, choice)));
  select.selectedIndex = chosen;
  select.addEventListener("change", () => choose(select.selectedIndex));
  return html("label", {}, `${name} `, select);
}

function saveSvg(chart, title) {
  const text = `<?xml version="1.0" encoding="UTF-8"?>\n${new XMLSerializer().serializeToString(chart)}\n`;
  const name = title.toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "").slice(0, 80);
  const href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
  html("a", { href, download: `${name || "figure"}.svg` }).click();
}

function figure(title, chart, remark) {
  const button = html("button", { type: "button" }, "Save SVG");
  button.addEventListener("click", () => saveSvg(chart, title));
  chart.setAttribute("aria-label", title);
  return html("figure", chart.getAttribute("width") > HALF_WIDTH ? { class: "wide" } : {},
    html("figcaption", {}, html("span", {}, title), button), html("div", {}, chart), remark && note(remark));
}
