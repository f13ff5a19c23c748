test_names += [
  'cli/refusals',
  'cli/run',
  'cli/trace_info',
  'cli/tree',
]
