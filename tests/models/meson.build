test_names += [
  'models/analysis',
  'models/driver',
  'models/timing',
  'models/tree_prefetch',
  'models/history',
]
