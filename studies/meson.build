# A folder per study.
subdir('compare')
subdir('report')
subdir('sweep')
subdir('tune')
subdir('predict')
subdir('validate')
subdir('calibrate')
subdir('advise')
