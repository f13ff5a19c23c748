sources += files(
  'link_history.c',
  'observers.c',
  'page_history.c',
  'page_use.c',
  'run_log.c',
  'spans.c',
  'check/checker.c',
  'check/line_audit.c',
  'check/mappings.c',
  'check/mirror_audit.c',
  'check/versions.c',
)
