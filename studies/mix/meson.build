sources += files('mix.c')
