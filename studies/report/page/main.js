/* Turns the data that studies/report/report.c embeds into the page. */

function readSweep(data) {
  const axes = data.axes.map(({ name, values }, index) =>
    ({ name, index, values, labels: name === "trace" ? shortTraceNames(values) : values }));
  const variedAxes = axes.filter(({ values }) => values.length > 1), named = (name) => axes.find((axis) => axis.name === name);
  const runs = data.runs.map(([place, status, speedup, counts, ...numbers], index) => ({
    index, place, status, speedup, counts, ok: status === "ok", fits: speedup > 0 && !counts, detail: data.details[index],
    figure: (column) => numbers[data.columns.indexOf(column)],
    name: variedAxes.map((axis) => `${axis.name}=${axis.labels[place[axis.index]]}`).join("  "),
    description: axes.map((axis) => `${axis.name} ${axis.values[place[axis.index]]}`).join(" · "),
  }));
  const baseline = Object.entries(data.baseline), traceAxis = named("trace") ?? axes[0];
  return { runs, variedAxes, traceAxis,
    seriesAxis: variedAxes.find(({ name }) => name === "policy") ?? named(baseline[0]?.[0]) ?? traceAxis,
    baseline: baseline.map(([axis, value]) => (axis === "policy" ? value : `${axis}=${value}`)).join(", ") };
}

function unfinishedRuns(runs) {
  return runs.length > 0 && html("details", { class: "warning" }, html("summary", {}, `Runs without a result: ${countText(runs.length)}`),
    table(["run", "status"], runs.slice(0, MOST_MENU_LINES).map(({ description, status }) => [description, status]), { class: "text" }));
}

function drawPage() {
  const data = JSON.parse(document.getElementById("data").textContent), sweep = readSweep(data);
  const main = document.querySelector("main");
  document.title = `${data.source} – umsim report`;
  fill(main, {}, [html("h1", {}, data.source),
    note(`${countText(sweep.runs.length)} simulated run${sweep.runs.length > 1 ? "s" : ""} · umsim ${data.version}`),
    unfinishedRuns(sweep.runs.filter((run) => !run.ok))]);
  if (sweep.variedAxes.length) main.append(sweepSection(sweep));
  main.append(runSection(data, sweep));
}

addEventListener("error", ({ message }) =>
  document.body.append(html("p", { class: "warning", id: "broken" }, `This page could not be drawn whole: ${message}`)));
drawPage();
