test_names += [
  'cli/fidelity',
  'cli/outputs',
  'cli/refusals',
  'cli/run',
  'cli/structure',
  'cli/tables',
  'cli/trace_info',
  'cli/tree',
  'cli/warnings',
]
