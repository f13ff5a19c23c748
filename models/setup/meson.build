sources += files(
  'presets.c',
  'run_config.c',
  'run_plan.c',
  'setup.c',
)
