sources += files('classes.c', 'strategy.c')
