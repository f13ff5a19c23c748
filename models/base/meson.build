sources += files(
  'compact_pages.c',
)
