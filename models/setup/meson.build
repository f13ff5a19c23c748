sources += files(
  'presets.c',
  'setup.c',
)
