# One line per policy. FOLDER/NAME.c defines `const UmsimPolicy NAME_policy`.
policies = [
  'eviction/fault_lru',
  'migration/nvidia_migration',
  'migration/on_touch',
  'migration/stay',
  'placement/everywhere',
  'placement/first_touch',
  'placement/pinned_host',
  'prefetch/nvidia_tree',
  'replication/read_mostly',
  'scheduler/contiguous',
  'thrashing/nvidia_thrashing',
]

registry = []
foreach policy : policies
  sources += files(policy + '.c')
  registry += 'POLICY(@0@)'.format(policy.split('/')[1])
endforeach
configure_file(input: 'builtin_policies.inc.in', output: 'builtin_policies.inc',
  configuration: {'POLICIES': ' '.join(registry)})
sources += files('builtin.c')
includes += include_directories('.')
