sources += files(
  'access_order.c',
  'analysis.c',
  'fault_log.c',
  'page_index.c',
  'pattern.c',
  'pattern_json.c',
  'profiler.c',
  'reuse.c',
)
