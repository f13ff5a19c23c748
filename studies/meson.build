# A folder per study.
subdir('sweep')
