sources += files(
  'parameter.c',
  'search.c',
  'tune.c',
  'tuned_preset.c',
)
