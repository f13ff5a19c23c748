sources += files(
  'difference.c',
  'speedup.c',
  'tolerance.c',
)
