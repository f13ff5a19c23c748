sources += files(
  'batch.c',
  'launcher.c',
  'program.c',
  'program_plan.c',
  'replay.c',
)
