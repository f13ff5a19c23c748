test_names += [
  'policies/facts',
  'policies/plugins',
]
