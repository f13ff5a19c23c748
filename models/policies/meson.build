# One line per file. 'FOLDER/NAME' is FOLDER/NAME.c, which defines `const UmsimPolicy NAME_policy`;
# 'FOLDER/FILE: A B' is a file whose policies share code, and defines A_policy and B_policy.
policies = [
  'accord/accord',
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
  'launch/eft',
  'launch/er_ls',
  'launch/heft',
  'launch/least_transfer',
  'launch/profile_guided',
  'link/finepack',
  'link/lane_reversal',
  'migration/adaptive',
  'migration/ariadne',
  'migration/bolosky',
  'migration/carrefour',
  'migration/delayed: delayed adaptive_threshold',
  'migration/explicit',
  'migration/griffin',
  'migration/grit',
  'migration/nvidia_migration',
  'migration/oasis',
  'migration/on_counter',
  'migration/on_touch',
  'migration/reactive_nuca',
  'migration/stay',
  'migration/suv',
  'migration/verghese',
  'observuvm/observuvm',
  'placement/bandwidth_aware',
  'placement/by_address: interleave chunks',
  'placement/everywhere',
  'placement/first_touch',
  'placement/index_analysis: coda ladm',
  'placement/pinned_host',
  'prefetch/amd_range',
  'placement/profile_oracle',
  'prefetch/deepum',
  'prefetch/forest',
  'prefetch/nvidia_tree',
  'prefetch/objects',
  'prefetch/range_expansion',
  'prefetch/stride',
  'prefetch/transfer_sets: sequential random_prefetch locality oracle_prefetch',
  'prefetch/uvmsmart_tree',
  'remote_cache/l2_partition',
  'remote_cache/line_caches: remote_l15 carve umh',
  'remote_cache/reactive_numa',
  'remote_cache/selective_caching',
  'rent_or_buy/rent_or_buy',
  'replication/gps',
  'replication/on_read',
  'replication/proact',
  'replication/read_mostly',
  'scheduler/contiguous',
  'scheduler/dealt: round_robin batched row_binding column_binding',
  'scheduler/partition',
  'scheduler/qilin',
  'scheduler/queues: work_stealing clustering',
  'thrashing/nvidia_thrashing',
  'translation/idyll',
  'translation/least_tlb',
  'translation/trans_fw',
  'translation/valkyrie',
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
sources += files('builtin.c', 'shared/blocks.c', 'shared/cpu_sweep.c')
sources += files('accord/estimate.c', 'accord/mover.c', 'accord/plan.c', 'accord/rent_meter.c',
  'accord/victims.c')
sources += files('rent_or_buy/look_ahead.c', 'rent_or_buy/rent.c')
sources += files('launch/plan.c', 'observuvm/prefetchers.c', 'observuvm/tournament.c')
includes += include_directories('.')
