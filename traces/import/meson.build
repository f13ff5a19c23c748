sources += files(
  'accelsim_kernel.c',
  'accelsim_line.c',
  'accelsim_list.c',
  'accelsim_tracez.c',
  'allocation_finder.c',
  'import.c',
  'importer.c',
  'instruction.c',
  'memtrace.c',
  'other_tools.c',
  'regrouper.c',
  'warp_events.c',
)
