test_names += [
  'traces/binary',
  'traces/graph_files',
  'traces/import',
  'traces/import_damaged',
  'traces/import_samples',
  'traces/text',
  'traces/workload_algorithms',
  'traces/workload_graphs',
  'traces/workload_kernels',
  'traces/workload_mgpusim',
  'traces/workload_programs',
  'traces/workloads',
]
