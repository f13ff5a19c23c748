sources += files(
  'bench.c',
  'bundled.c',
  'csv_table.c',
  'formula.c',
  'measurement.c',
  'plot.c',
  'support.c',
  'verdict.c',
)
