fuzz_targets = static_library('fuzz-targets', 'targets.c', 'fuzzer.c', link_with: emulator_rig,
  dependencies: core_dependency)

test('seeds', executable('test-fuzz-seeds', 'test_seeds.c',
  link_with: [support, fuzz_targets], dependencies: [core_dependency, check]), suite: 'fuzz')

if cc.get_id() == 'clang'
  executable('fuzzer', link_whole: fuzz_targets, link_args: '-fsanitize=fuzzer',
    dependencies: core_dependency, build_by_default: false)
endif
