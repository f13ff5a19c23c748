test_names += [
  'studies/mix',
  'studies/advise',
  'studies/baselines',
  'studies/predict',
  'studies/preload',
  'studies/compare',
  'studies/report',
  'studies/sweep',
  'studies/sweep_slurm',
  'studies/tune',
  'studies/validate',
  'studies/calibrate',
]
