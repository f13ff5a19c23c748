test_names += [
  'cli/refusals',
  'cli/run',
  'cli/structure',
  'cli/trace_info',
  'cli/tree',
]
