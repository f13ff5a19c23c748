sources += files(
  'gather.c',
  'generated_body.c',
  'program.c',
  'triad.c',
  'workload.c',
)
