<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/page">
    <file>charts.js</file>
    <file>drawing.js</file>
    <file>elements.js</file>
    <file>format.js</file>
    <file>history.js</file>
    <file>main.js</file>
    <file>page.css</file>
    <file>page.html</file>
    <file>run.js</file>
    <file>sweep.js</file>
  </gresource>
</gresources>
