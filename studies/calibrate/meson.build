sources += files(
  'calibrate.c',
  'cross.c',
  'fit.c',
  'fit_keys.c',
  'system_file.c',
)
