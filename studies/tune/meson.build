sources += files(
  'confirmation.c',
  'parameter.c',
  'search.c',
  'tune.c',
  'tuned_preset.c',
)
