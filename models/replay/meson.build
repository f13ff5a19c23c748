sources += files(
  'batch.c',
  'fill_copy.c',
  'grid_slots.c',
  'launcher.c',
  'program.c',
  'replay.c',
  'simulation.c',
  'streams.c',
  'task.c',
)
