/* Draws the page that the address names. Controls change nothing but the address, so that reloading,
 * Back and a link all give the same view. */

/* The margins of the page and of a figure, and a scroll bar. */
const MARGINS_PX = 90;

function heading({ data, runs, finished }) {
  const detailed = finished.filter((run) => run.detail).length, unfinished = runs.filter((run) => !run.ok);
  const count = unfinished.length ? `${countText(finished.length)} of ${countText(runs.length)} runs have a result` : counted(runs.length, "simulated run");
  return [html("h1", {}, data.source),
    note([count, detailed < finished.length && `${countText(detailed)} in detail`, `umsim ${data.version}`].filter(Boolean).join(" · "))];
}

function unfinishedRuns(page) {
  const runs = page.study.runs.filter((run) => !run.ok);
  const rows = runs.slice(0, MOST_MENU_LINES).map((run) => [describeRun(run, page.study.axes), run.status]);
  return runs.length > 0 && html("div", { class: "warning" },
    fold(page, "unfinished", `Runs without a result: ${countText(runs.length)}`, textTable("runs without a result", [["run", "status"], ...rows], "text")));
}

function drawPage(page) {
  const { study, view } = page, focused = document.activeElement?.id;
  document.querySelector("main").replaceChildren(html("div", {}, heading(study),
    view.problems.length > 0 && warning(`The address asks for ${view.problems.join(" and ")}, which this page does not have. It shows what follows instead.`),
    unfinishedRuns(page), study.variedAxes.length > 0 && sweepSection(page), runSection(page)));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function openPage() {
  const study = readStudy(JSON.parse(document.getElementById("data").textContent));
  const addressAfter = (change) => `#${addressOf(study, { ...page.view, ...change })}`;
  const page = {
    study,
    go(change) {
      location.hash = addressAfter(change);
      follow();
    },
    /* For what the browser has shown already, and Back need not undo. */
    note(change) {
      if (addressAfter(change) === addressAfter({})) return;
      location.replace(addressAfter(change));
      Object.assign(page, { hash: location.hash, view: parseView(study, location.hash) });
    },
  };
  function follow() {
    const room = Math.max(HALF_WIDTH, Math.min(FULL_WIDTH, innerWidth - MARGINS_PX));
    if (page.hash === location.hash && page.room === room) return;
    drawPage(Object.assign(page, { room, hash: location.hash, view: parseView(study, location.hash) }));
  }
  document.title = `${study.data.source} – umsim report`;
  addEventListener("hashchange", follow);
  addEventListener("resize", follow);
  follow();
}

addEventListener("error", ({ message }) =>
  document.body.append(html("p", { class: "warning", id: "broken" }, `This page could not be drawn whole: ${message}`)));
openPage();
