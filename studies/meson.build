# A folder per study.
subdir('compare')
subdir('sweep')
subdir('tune')
subdir('predict')
