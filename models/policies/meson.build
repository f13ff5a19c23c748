# One line per file. 'FOLDER/NAME' is FOLDER/NAME.c, which defines `const UmsimPolicy NAME_policy`;
# 'FOLDER/FILE: A B' is a file whose policies share code, and defines A_policy and B_policy.
policies = [
  'eviction/batch_aware',
  'eviction/belady',
  'eviction/block_lru',
  'eviction/clock',
  'eviction/etc',
  'eviction/fault_lru',
  'eviction/fifo',
  'eviction/hpe',
  'eviction/lfu',
  'eviction/lru: lru mru',
  'eviction/proactive',
  'eviction/random_eviction',
  'eviction/to_peer',
  'eviction/tree_eviction',
  'migration/adaptive',
  'migration/delayed: delayed adaptive_threshold',
  'migration/explicit',
  'migration/nvidia_migration',
  'migration/on_counter',
  'migration/on_touch',
  'migration/stay',
  'migration/suv',
  'placement/everywhere',
  'placement/first_touch',
  'placement/pinned_host',
  'prefetch/amd_range',
  'prefetch/deepum',
  'prefetch/forest',
  'prefetch/nvidia_tree',
  'prefetch/objects',
  'prefetch/range_expansion',
  'prefetch/stride',
  'prefetch/transfer_sets: sequential random_prefetch locality oracle_prefetch',
  'prefetch/uvmsmart_tree',
  'replication/on_read',
  'replication/read_mostly',
  'scheduler/contiguous',
  'thrashing/nvidia_thrashing',
]

registry = []
foreach policy : policies
  sources += files(policy.split(':')[0] + '.c')
  foreach name : policy.split('/')[1].split(':')[-1].split()
    registry += 'POLICY(@0@)'.format(name)
  endforeach
endforeach
configure_file(input: 'builtin_policies.inc.in', output: 'builtin_policies.inc',
  configuration: {'POLICIES': ' '.join(registry)})
sources += files('builtin.c')
includes += include_directories('.')
