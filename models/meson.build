subdir('hardware')
subdir('driver')
subdir('policies')
subdir('replay')
