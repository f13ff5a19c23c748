test_names += [
  'models/analysis',
  'models/checker',
  'models/coherence',
  'models/cost_model',
  'models/driver',
  'models/fault_buffer',
  'models/fault_handling',
  'models/properties',
  'models/timing',
  'models/translation',
  'models/tree_prefetch',
  'models/history',
]
