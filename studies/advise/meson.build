sources += files(
  'advise.c',
  'confirmation.c',
  'cuda_lines.c',
  'hints.c',
  'memory_kinds.c',
  'module_parameters.c',
  'treatment.c',
  'trials.c',
  'usage.c',
)
