test_names += [
  'studies/compare',
  'studies/sweep',
  'studies/sweep_slurm',
  'studies/tune',
]
