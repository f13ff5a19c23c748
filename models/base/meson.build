sources += files(
  'compact_pages.c',
  'page_runs.c',
  'warnings.c',
)
