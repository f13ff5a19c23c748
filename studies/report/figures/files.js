/* Figures as files, for the page's buttons and for studies/report/figure_file.c. */

function figureSvg(figure, chart) {
  const sentences = [figure.title + (figure.subject.text ? ": " + figure.subject.text : "") + ".", chart.remarks || []];
  return svgText(chart, figure.title, flatten(sentences).filter(Boolean).join(" "));
}

function figureFileText(figure, chart) { return '<?xml version="1.0" encoding="UTF-8"?>\n' + figureSvg(figure, chart) + "\n"; }

function figureFileName(figure) {
  return slug([figure.title].concat(figure.subject.words).join(" ")).slice(0, 160) + ".svg";
}

/* Gives the `figures` of the view, each with a `name` and a `title`, and the address's `problems`. For the
 * figure that is `wanted` it gives the `svg`, or why there is `none`, and the `guessed_run` if the view
 * left a choice. */
function answerRequest(data, address, wanted) {
  const study = readStudy(data), view = parseView(study, address), run = runInView(study, view);
  const figures = sweepFigures(study, view, metricsOf(study)).concat(run && run.ok ? runFigures(study, run) : []);
  /* With one run there is nothing to set side by side, so a breakdown is that run's. */
  const figure = find(figures, "id", wanted) || find(figures, "id", wanted + "-of-run"), chart = figure && figure.draw(FULL_WIDTH);
  return { problems: view.problems, svg: chart && chart.nodes && figureFileText(figure, chart), none: typeof chart === "string" ? chart : null,
    guessed_run: figure && figure.part && !view.run && finishedInView(study, view).length > 1 ? figure.subject.text : null,
    figures: figures.filter(function (each) { return wanted || each.draw(FULL_WIDTH).nodes; })
      .map(function (each) { return { name: each.id, title: each.title }; }) };
}
