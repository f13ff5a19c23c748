sources += files(
  'digest.c',
  'folder.c',
  'gather.c',
  'grid.c',
  'run_set.c',
  'slurm.c',
  'sweep.c',
  'trace_cache.c',
  'values.c',
  'workers.c',
)
