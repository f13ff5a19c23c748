sources += files(
  'difference.c',
  'hardware_change.c',
  'seed_ranges.c',
  'speedup.c',
  'tolerance.c',
)
