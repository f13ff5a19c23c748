sources += files(
  'body.c',
  'builder.c',
  'ops.c',
  'trace.c',
  'trace_check.c',
  'trace_file.c',
)
subdir('format')
subdir('import')
subdir('workloads')
