if python.found()
  foreach stem : ['package', 'torch']
    test('python_' + stem, python, args: files('test_' + stem + '.py'), suite: ['python', 'long'],
      env: {
        'UMSIM': umsim.full_path(),
        'PYTHONPATH': meson.project_source_root() / 'python',
        'PYTHONDONTWRITEBYTECODE': '1',
      },
      depends: umsim, timeout: 900)
  endforeach
endif
