sources += files(
  'energy.c',
  'history.c',
  'sharing.c',
  'launcher.c',
  'plugin.c',
  'presets.c',
  'program.c',
  'replay.c',
  'result.c',
  'run_all.c',
  'setup.c',
  'warnings.c',
)
