test_names += [
  'policies/facts',
]
