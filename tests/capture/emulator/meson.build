emulator_rig = static_library('emulator-rig', 'rig.c', link_with: [ptx_compiler, emulator_machines[0]],
  dependencies: [core_dependency, emulator_dependencies])
foreach stem : ['instructions', 'machine', 'readers']
  test(stem, executable('test-emulator-' + stem, 'test_' + stem + '.c', link_with: [support, emulator_rig],
    dependencies: [core_dependency, emulator_dependencies, check]), suite: 'capture', timeout: 900)
endforeach

same_warps = executable('same-warps', 'same_warps.c', c_args: strict_warnings, dependencies: core_dependency)
test_programs = executable('test-emulator-programs', 'test_programs.c',
  c_args: ['-DPROGRAMS="@0@"'.format(meson.current_build_dir()),
    '-DTOOLKIT="@0@"'.format(get_variable('toolkit', '')), '-DHAS_PATCHES=@0@'.format(can_capture.to_int())],
  link_with: support, dependencies: [core_dependency, check])
# The programs have no sanitizer's runtime, which a sanitized emulator would need.
if get_option('b_sanitize') != 'none'
  subdir_done()
elif not has_nvcc
  test('programs', find_program('sh'), suite: 'capture',
    args: ['-c', 'echo "SKIPPED, since nvcc is absent: emulation of whole programs"; exit 77'])
  subdir_done()
endif

# Each program, with its source and nvcc's options.
shared_runtime = ['-cudart', 'shared']
cuda_programs = {
  'kernels': ['kernels', [shared_runtime, '-O3', '-arch=sm_90']],
  'language': ['language', [shared_runtime, '-arch=sm_75']],
  'language-debug': ['language', [shared_runtime, '-arch=sm_80', '-G', '-rdc=true', '-Xfatbin=-compress-all']],
  'libraries': ['libraries', [shared_runtime, '-arch=sm_90']],
  'mistakes': ['mistakes', [shared_runtime, '-lineinfo']],
  'mistakes-static': ['mistakes', []],
  'mistakes-without-ptx': ['mistakes', [shared_runtime, '-gencode=arch=compute_80,code=sm_80']],
  'numbers': ['numbers', [shared_runtime, '-O2', '-arch=sm_90']],
  'runtime': ['runtime', [shared_runtime]],
  'tiles': ['tiles', [shared_runtime, '-arch=sm_90']],
}
foreach name : ['histogram', 'jacobi', 'pipeline']
  cuda_programs += {name: [meson.project_source_root() / 'examples' / name, [shared_runtime, '-O3', '-g', '-arch=sm_90']]}
endforeach
if can_capture
  cuda_programs += {'patches': ['patches', [shared_runtime, '-arch=sm_75', '-I', sanitizer_folder / 'include']]}
endif
built_programs = {}
program_targets = []
foreach name, recipe : cuda_programs
  program_targets += custom_target(input: 'programs' / recipe[0] + '.cu', output: name,
    depfile: name + '.d',
    command: [nvcc_linking, recipe[1], '-MMD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'])
  built_programs += {name: program_targets[-1]}
endforeach
test('programs', test_programs, suite: 'capture', timeout: 900,
  depends: [umsim, hints_preload, same_warps] + emulator_targets + program_targets)
