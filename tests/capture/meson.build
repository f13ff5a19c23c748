if not can_capture or not cupti.found()
  test('capture', find_program('sh'), suite: 'capture',
    args: ['-c', 'echo "SKIPPED, since CUDA\'s headers are absent: capture"; exit 77'])
  subdir_done()
endif

stand_in = {
  'c_args': cuda_headers, 'include_directories': includes,
  'override_options': ['b_sanitize=none', 'debug=true', 'optimization=0'],
}
stand_ins = [
  shared_library('cuda', 'stand_in_driver.c', soversion: 1, kwargs: stand_in),
  executable('scripted-program', 'scripted_program.c', 'stand_in_cupti.c', 'stand_in_gpu.c',
    export_dynamic: true,
    dependencies: [threads, cc.find_library('dl')], kwargs: stand_in),
]
test('capture',
  executable('test-capture', 'test_capture.c',
    c_args: cuda_headers + ['-DSTAND_INS="@0@"'.format(meson.current_build_dir())],
    link_with: support, dependencies: [core_dependency, check]),
  suite: 'capture', depends: [umsim] + stand_ins + capture_targets, timeout: 900)
