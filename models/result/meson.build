sources += files(
  'energy.c',
  'history.c',
  'result.c',
  'sharing.c',
  'warnings.c',
)
