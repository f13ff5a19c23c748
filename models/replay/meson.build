sources += files(
  'launcher.c',
  'presets.c',
  'program.c',
  'replay.c',
  'result.c',
  'run_all.c',
  'setup.c',
  'warnings.c',
)
