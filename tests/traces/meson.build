test_names += [
  'traces/text',
  'traces/workload_graphs',
  'traces/workload_kernels',
  'traces/workload_programs',
  'traces/workloads',
]
