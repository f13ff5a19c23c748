sources += files(
  'batch.c',
  'engine_copy.c',
  'fill_copy.c',
  'grid_slots.c',
  'launcher.c',
  'program.c',
  'replay.c',
  'simulation.c',
  'streams.c',
  'task.c',
)
