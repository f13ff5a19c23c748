sources += files(
  'body.c',
  'builder.c',
  'footprint.c',
  'hint_syntax.c',
  'mix.c',
  'moved_body.c',
  'ops.c',
  'rounds.c',
  'selection.c',
  'stated_summary.c',
  'survey.c',
  'trace.c',
  'trace_check.c',
  'trace_file.c',
)
subdir('format')
subdir('import')
subdir('tensors')
subdir('workloads')

# `umsim validate` and `umsim sweep` look for them here.
install_subdir('samples', install_dir: 'share/umsim')
install_subdir('measured', install_dir: 'share/umsim')
install_subdir('suites', install_dir: 'share/umsim')
