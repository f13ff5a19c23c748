test_names += [
  'studies/predict',
  'studies/compare',
  'studies/report',
  'studies/sweep',
  'studies/sweep_slurm',
  'studies/tune',
]
