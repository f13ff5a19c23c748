test_names += [
  'traces/text',
]
