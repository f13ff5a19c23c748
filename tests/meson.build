check = dependency('check', include_type: 'system', required: false, disabler: true)

support = static_library('test-support',
  files('support/census.c', 'support/command.c', 'support/grids.c', 'support/replays.c', 'support/studies.c',
    'support/support.c'),
  c_args: [
    '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    '-DBUILD_ROOT="@0@"'.format(meson.project_build_root()),
  ],
  dependencies: [core_dependency, check])

# Each folder lists its programs: tests/FOLDER/test_NAME.c is 'FOLDER/NAME'.
test_names = []
subdir('cli')
subdir('models')
subdir('policies')
subdir('sim')
subdir('studies')
subdir('traces')

# CI leaves these out of its sanitized run. They replay at length what other tests cover in brief.
long_tests = ['baselines', 'chance', 'report_page', 'golden', 'numa_designs', 'paging_designs', 'recording_samples']

foreach name : test_names
  folder = name.split('/')[0]
  stem = name.split('/')[1]
  program = executable('test-@0@-@1@'.format(folder, stem), folder / 'test_' + stem + '.c',
    link_with: support, dependencies: [core_dependency, check])
  test(stem, program, suite: long_tests.contains(stem) ? [folder, 'long'] : folder,
    depends: [umsim, library, hints_preload], timeout: 900)
endforeach

subdir('capture/emulator')
subdir('fuzz')
subdir('capture')
subdir('python')
