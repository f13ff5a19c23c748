sources += files(
  'digest.c',
  'folder.c',
  'gather.c',
  'grid.c',
  'run_set.c',
  'run_set_csv.c',
  'run_set_open.c',
  'slurm.c',
  'sweep.c',
  'trace_cache.c',
  'values.c',
  'workers.c',
)
