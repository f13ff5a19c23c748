# The program needs no Python, so without one the package is left out.
python = import('python').find_installation('python3', required: false)
if python.found()
  install_subdir('umsim', install_dir: python.get_install_dir(),
    exclude_directories: ['__pycache__', 'torch/__pycache__'])
endif
