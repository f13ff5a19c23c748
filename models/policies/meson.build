# One line per file. 'FOLDER/NAME' is FOLDER/NAME.c, which defines `const UmsimPolicy NAME_policy`;
# 'FOLDER/FILE: A B' is a file whose policies share code, and defines A_policy and B_policy.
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
  sources += files(policy.split(':')[0] + '.c')
  foreach name : policy.split('/')[1].split(':')[-1].split()
    registry += 'POLICY(@0@)'.format(name)
  endforeach
endforeach
configure_file(input: 'builtin_policies.inc.in', output: 'builtin_policies.inc',
  configuration: {'POLICIES': ' '.join(registry)})
sources += files('builtin.c')
includes += include_directories('.')
