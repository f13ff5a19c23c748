test_names += [
  'policies/accord',
  'policies/ariadne',
  'policies/eviction_order',
  'policies/facts',
  'policies/golden',
  'policies/hooks',
  'policies/numa_designs',
  'policies/numa_effects',
  'policies/numa_mechanisms',
  'policies/paging_designs',
  'policies/paging_mechanisms',
  'policies/plugins',
]
