/* Appended to a report by test_report.c. It uses every control as a reader would, and then replaces
 * the page with what it saw, as JSON in Base64. */
{
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const problems = new Set();

  const inspect = () => {
    for (const node of all("#broken")) problems.add(node.textContent);
    for (const node of all("main img, main script, main a, main i")) problems.add(`a name became <${node.tagName}>`);
    const nonsense = document.querySelector("main").innerHTML.match(/.{0,60}(NaN|undefined|Infinity|\[object).{0,20}/);
    if (nonsense) problems.add(nonsense[0]);
    for (const chart of all("svg")) {
      const frame = chart.getBoundingClientRect();
      for (const text of all("text", chart)) {
        const { left, right, top, bottom } = text.getBoundingClientRect();
        if (text.textContent && (left < frame.left - 1 || right > frame.right + 1 || top < frame.top - 1 || bottom > frame.bottom + 1))
          problems.add(`"${text.textContent}" is cut off in ${chart.getAttribute("aria-label")}`);
      }
    }
  };

  /* Each figure's saved file, parsed as XML. */
  const saved = {};
  let download;
  HTMLAnchorElement.prototype.click = function () { download = this; };
  for (const button of all("figure button")) {
    button.click();
    const file = new DOMParser().parseFromString(decodeURIComponent(download.href.replace(/^.*?,/, "")), "image/svg+xml");
    if (file.querySelector("parsererror")) problems.add(`${download.download} is not well-formed`);
    saved[download.download.replace(/\.svg$/, "")] = all("text, title", file).map((node) => node.textContent).join("\n");
  }

  /* Where the cells of each colour lie in the first chart of addresses, as shares of its plot. */
  const cells = {}, chart = document.querySelector("svg[aria-label^='Faults in']");
  if (chart) {
    const [upright, level] = all("line[stroke='#7b8491']", chart).map((line) => line.getBBox())
      .filter(({ width, height }) => width > 50 || height > 50);
    for (const path of all("path[fill-opacity]", chart)) {
      const { x, y, width, height } = path.getBBox();
      cells[path.getAttribute("fill")] = { time: (x + width / 2 - level.x) / level.width, address: (level.y - y - height / 2) / upright.height };
    }
  }

  const text = document.querySelector("main").innerText;
  inspect();
  for (const select of all("select")) {
    for (const index of [...[...select.options].keys()].slice(0, 12).reverse()) {
      select.selectedIndex = index;
      select.dispatchEvent(new Event("change"));
      inspect();
    }
  }
  for (const input of all("input")) {
    input.click();
    inspect();
  }
  const requests = performance.getEntriesByType("resource").length;
  const bytes = new TextEncoder().encode(JSON.stringify({ problems: [...problems].join("\n"), requests, text, saved, cells }));
  document.body.textContent = `PROBED ${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))} `;
}
