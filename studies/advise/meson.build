sources += files(
  'advise.c',
  'cuda_lines.c',
  'hints.c',
  'memory_kinds.c',
  'module_parameters.c',
  'treatment.c',
  'trials.c',
  'usage.c',
)
