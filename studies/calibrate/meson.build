sources += files(
  'calibrate.c',
  'fit.c',
  'system_file.c',
)
