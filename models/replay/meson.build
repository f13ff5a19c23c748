sources += files(
  'batch.c',
  'fill_copy.c',
  'launcher.c',
  'program.c',
  'replay.c',
  'simulation.c',
  'streams.c',
  'task.c',
)
