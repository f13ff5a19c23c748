/* Reads a report as a person would, in a frame. test_report_page.c sets STEPS, each a list of an
 * action's name and its arguments. This replaces its own page with what it saw at first and after each
 * step, as JSON in Base64. */

const frame = document.querySelector("iframe"), problems = new Set();
const all = (selector, root = frame.contentDocument) => [...root.querySelectorAll(selector)];
const settled = () => new Promise((resolve) => setTimeout(resolve, 50));

/* Resolves once the action has loaded a page, or moved within one. */
const arrival = (action) => new Promise((resolve) => {
  frame.addEventListener("load", resolve, { once: true });
  frame.contentWindow.addEventListener("hashchange", resolve, { once: true });
  action();
});

function inspect() {
  for (const node of all("#broken")) problems.add(node.textContent);
  for (const node of all("main img, main script, main a, main i, parsererror")) problems.add(`a name became <${node.tagName}>`);
  const nonsense = all("main")[0].innerHTML.match(/.{0,60}(NaN|undefined|Infinity|\bnull\b|\[object).{0,20}/);
  if (nonsense) problems.add(nonsense[0]);
  if (frame.contentWindow.performance.getEntriesByType("resource").length) problems.add("the page loaded something");
  if (all("html")[0].scrollWidth > frame.clientWidth) problems.add("the page is wider than its window");
  const names = all("figure button").map((button) => button.getAttribute("aria-label"));
  if (new Set(names).size < names.length) problems.add("buttons share a name");
  for (const chart of all("svg").filter((node) => !node.closest("details:not([open])"))) {
    const edges = chart.getBoundingClientRect(), name = chart.getAttribute("aria-label");
    if (edges.width < chart.viewBox.baseVal.width - 1) problems.add(`${name} is shrunk`);
    for (const text of all("text", chart)) {
      const { left, right, top, bottom } = text.getBoundingClientRect();
      if (text.textContent && (left < edges.left - 1 || right > edges.right + 1 || top < edges.top - 1 || bottom > edges.bottom + 1))
        problems.add(`"${text.textContent}" is cut off in ${name}`);
    }
  }
}

/* The value at a height, read off the two outer lines of the grid and their labels. */
function readerOf(chart) {
  const grid = all("line[stroke='#e2e5ea']", chart).map((line) => [line.y1.baseVal.value, line.nextSibling.textContent]);
  if (!grid.length) return () => 0;
  const [[y0, low], [y1, high]] = [grid[0], grid.at(-1)], [from, to] = [low, high].map(parseFloat);
  return (y) => (low.endsWith("×") ? from * (to / from) ** ((y - y0) / (y1 - y0)) : from + ((to - from) * (y - y0)) / (y1 - y0));
}

/* Each bar and point under its name: its `hint`, its `look`, and the `value`, `x` and `interval` at which it
 * is drawn. */
function marksOf(chart) {
  const valueAt = readerOf(chart), marks = {};
  for (const title of all("rect > title, path > title", chart)) {
    const shape = title.parentNode, { x, y, height } = shape.getBBox(), [, name, hint] = title.textContent.match(/(.*): (.*)/);
    const [, left, top, outline] = shape.getAttribute("d")?.match(/M(\S+) ([\d.]+)(.*)/) ?? [];
    const ends = [y, y + height].map(valueAt), whisker = outline ? shape.previousSibling : shape.nextSibling;
    const span = whisker?.matches(".interval") && whisker.getBBox();
    marks[name] = { hint, x: Number(left ?? x), look: (marks[name]?.look ?? "") + shape.getAttribute("fill") + (outline ?? ""),
      value: outline ? valueAt(Number(top)) : ends[0] * ends[1] > 1 ? ends[0] : ends[1], interval: span ? [span.y + span.height, span.y].map(valueAt) : [] };
  }
  return marks;
}

/* Where the cells of each colour lie in a chart of addresses, as shares of its plot. */
function cellsOf(chart) {
  const [upright, level] = all("line[stroke='#7b8491']", chart).map((line) => line.getBBox()).filter(({ width, height }) => width > 50 || height > 50);
  return Object.fromEntries(all("path[fill-opacity]", chart).filter(() => level).map((path) => {
    const { x, y, width, height } = path.getBBox();
    return [path.getAttribute("fill"), { time: (x + width / 2 - level.x) / level.width, address: (level.y - y - height / 2) / upright.height }];
  }));
}

const rowsOf = (table) => all("tr", table).map((row) => [...row.cells].map((cell) => cell.textContent).join("|")).join("\n");

function figureSeen(figure) {
  const [chart] = all("svg", figure);
  if (!chart) return { text: figure.innerText };
  let link;
  frame.contentWindow.HTMLAnchorElement.prototype.click = function () { link = this; };
  all("button", figure)[0].click();
  const file = decodeURIComponent(link.href.replace(/^.*?,/, ""));
  if (new DOMParser().parseFromString(file, "image/svg+xml").querySelector("parsererror")) problems.add(`${link.download} is not well-formed`);
  return { text: all("text", chart).map((node) => node.textContent).join(" "), marks: marksOf(chart), cells: cellsOf(chart),
    numbers: rowsOf(all("table", figure)[0]), file, file_name: link.download };
}

function snapshot() {
  inspect();
  return { address: frame.contentWindow.location.hash, text: all("main")[0].innerText, focus: frame.contentDocument.activeElement.id,
    menus: Object.fromEntries(all("select").map((select) => [select.name, select.value])),
    runs: all("select[name=run] option").length, ticked: all("input:checked").map((input) => input.parentNode.textContent.trim()).join(" "),
    tables: Object.fromEntries(all("table.sortable").map((table) => [table.classList[1], rowsOf(table)])),
    figures: Object.fromEntries(all("figure").map((figure) => [figure.dataset.figure, figureSeen(figure)])) };
}

function choose(name, text) {
  const [select] = all(`select[name='${name}']`);
  select.focus();
  select.value = text;
  select.dispatchEvent(new Event("change"));
}

const ACTIONS = {
  choose,
  tick: (name) => all("label").find((label) => label.textContent.trim() === name).control.click(),
  press: (within, text) => all(`${within} button, ${within} summary`).find((button) => button.textContent === text).click(),
  open: (address) => arrival(() => frame.contentWindow.location.assign(new URL(address, frame.contentWindow.location))),
  reload: () => arrival(() => frame.contentWindow.location.reload()),
  back: () => arrival(() => frame.contentWindow.history.back()),
  resize: (width) => (frame.width = width, frame.clientWidth, frame.contentWindow.dispatchEvent(new Event("resize"))),
  async away() {
    await ACTIONS.open("elsewhere.html");
    await settled();
    await ACTIONS.back();
  },
  everything() {
    for (const name of all("select").map((select) => select.name))
      for (const text of all(`select[name='${name}'] option`).map((option) => option.value).slice(0, 12).reverse()) {
        choose(name, text);
        inspect();
      }
    for (const id of [...all("th button"), ...all("input")].map((control) => control.id)) {
      frame.contentDocument.getElementById(id).click();
      inspect();
    }
  },
};

addEventListener("load", async () => {
  const views = [];
  try {
    for (const [action, ...words] of [[], ...STEPS]) {
      await ACTIONS[action]?.(...words);
      await settled();
      views.push(snapshot());
    }
  } catch (error) {
    problems.add(`step ${views.length}: ${error.stack}`);
  }
  const bytes = new TextEncoder().encode(JSON.stringify({ problems: [...problems].join("\n"), views }));
  document.body.textContent = `PROBED ${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))} `;
});
