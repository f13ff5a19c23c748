sources += files(
  'catalog.c',
  'frame_queues.c',
  'plugin.c',
  'runtime.c',
  'api/links.c',
  'api/memory.c',
  'api/paging.c',
  'oracle/future.c',
  'oracle/program_index.c',
  'oracle/touches.c',
)
