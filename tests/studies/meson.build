test_names += [
  'studies/predict',
  'studies/compare',
  'studies/sweep',
  'studies/sweep_slurm',
  'studies/tune',
]
