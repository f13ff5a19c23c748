sources += files(
  'compact_pages.c',
  'destinations.c',
  'page_runs.c',
  'warnings.c',
)
