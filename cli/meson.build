cli_sources = files(
  'advise.c',
  'analyze.c',
  'capture.c',
  'compare.c',
  'compare_print.c',
  'calibrate.c',
  'list.c',
  'main.c',
  'mix.c',
  'options.c',
  'predict.c',
  'progress.c',
  'report.c',
  'run.c',
  'run_table.c',
  'subject.c',
  'sweep.c',
  'table.c',
  'trace_convert.c',
  'trace_info.c',
  'tune.c',
  'validate.c',
  'verdict_table.c',
)

install_man('umsim.1')
install_data('completion.bash', rename: 'umsim',
  install_dir: get_option('datadir') / 'bash-completion/completions')
