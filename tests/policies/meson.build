test_names += [
  'policies/eviction_order',
  'policies/facts',
  'policies/paging_designs',
  'policies/paging_mechanisms',
  'policies/plugins',
]
