cli_sources = files(
  'analyze.c',
  'list.c',
  'main.c',
  'options.c',
  'progress.c',
  'run.c',
  'run_table.c',
  'sweep.c',
  'table.c',
  'trace_convert.c',
  'trace_info.c',
)
