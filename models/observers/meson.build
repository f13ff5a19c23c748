sources += files(
  'checker.c',
  'compulsory.c',
  'line_audit.c',
  'page_history.c',
)
