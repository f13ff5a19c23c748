test_names += [
  'models/driver',
  'models/timing',
  'models/tree_prefetch',
  'models/history',
]
