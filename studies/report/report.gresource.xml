<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/">
    <file>figures/charts.js</file>
    <file>figures/drawing.js</file>
    <file>figures/files.js</file>
    <file>figures/format.js</file>
    <file>figures/history.js</file>
    <file>figures/metrics.js</file>
    <file>figures/names.js</file>
    <file>figures/paper_figures.js</file>
    <file>figures/run_figures.js</file>
    <file>figures/study.js</file>
    <file>figures/sweep_figures.js</file>
    <file>figures/view.js</file>
    <file>page/elements.js</file>
    <file>page/main.js</file>
    <file>page/page.css</file>
    <file>page/page.html</file>
    <file>page/run.js</file>
    <file>page/sweep.js</file>
    <file>page/tables.js</file>
  </gresource>
</gresources>
