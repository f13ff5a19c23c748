# The emulator needs nothing of CUDA's. Its libraries are loaded into the program that it runs.
emulator_dependencies = [cc.find_library('m'), cc.find_library('dl'), dependency('threads')]
foreach name : ['glib-2.0', 'liblz4', 'libzstd']
  emulator_dependencies += dependency(name, include_type: 'system')
endforeach
# Rows of lanes are read as several types. Arithmetic on them has no side effects, which lets the
# compiler use vectors.
emulator_arguments = strict_warnings + ['-fno-strict-aliasing', '-fno-math-errno', '-fno-trapping-math']
if cc.get_id() == 'clang'
  emulator_arguments += '-Wno-pass-failed'
endif
emulator_part = {
  'gnu_symbol_visibility': 'hidden', 'include_directories': includes, 'dependencies': emulator_dependencies,
}

compiler_sources = files(
  'compile/constants.c',
  'compile/kernel.c',
  'compile/lower/accesses.c',
  'compile/lower/bits.c',
  'compile/lower/collectives.c',
  'compile/lower/comparisons.c',
  'compile/lower/control.c',
  'compile/lower/conversions.c',
  'compile/lower/costs.c',
  'compile/lower/integers.c',
  'compile/lower/lowering.c',
  'compile/lower/operands.c',
  'compile/lower/reals.c',
  'compile/lower/statements.c',
  'compile/lower/tensors.c',
  'compile/passes/flow.c',
  'compile/passes/loops.c',
  'compile/passes/registers.c',
  'compile/passes/simplify.c',
  'compile/passes/steps.c',
  'compile/passes/timing.c',
  'ptx/body.c',
  'ptx/constant.c',
  'ptx/cubin.c',
  'ptx/declaration.c',
  'ptx/fatbin.c',
  'ptx/lexer.c',
  'ptx/module.c',
)

machine_sources = files(
  'machine/grid/core.c',
  'machine/grid/cta.c',
  'machine/grid/grid.c',
  'machine/grid/rounds.c',
  'machine/lanes/operations.c',
  'machine/lanes/rows.c',
  'machine/memory/addressing.c',
  'machine/memory/atomics.c',
  'machine/memory/journal.c',
  'machine/memory/load_store.c',
  'machine/memory/shapes.c',
  'machine/state.c',
  'machine/trace/outbox.c',
  'machine/trace/warp_trace.c',
  'machine/warp/calls.c',
  'machine/warp/collectives.c',
  'machine/warp/matrices.c',
  'machine/warp/paths.c',
  'machine/warp/services.c',
  'machine/warp/warp.c',
)

runtime_sources = files(
  'runtime/api/calls.c',
  'runtime/api/copy_calls.c',
  'runtime/api/device_calls.c',
  'runtime/api/graph_calls.c',
  'runtime/api/kernel_calls.c',
  'runtime/api/memory_calls.c',
  'runtime/api/other_calls.c',
  'runtime/api/stream_calls.c',
  'runtime/devices.c',
  'runtime/memory/allocations.c',
  'runtime/memory/heap.c',
  'runtime/memory/host_memory.c',
  'runtime/memory/system_calls.c',
  'runtime/memory/touches.c',
  'runtime/modules.c',
  'runtime/session.c',
  'runtime/work/graphs.c',
  'runtime/work/launches.c',
  'runtime/work/streams.c',
  'runtime/work/transfers.c',
)

ptx_compiler = static_library('ptx-compiler', compiler_sources, c_args: emulator_arguments, kwargs: emulator_part)
cuda_runtime = static_library('cuda-runtime', runtime_sources, client_sources, c_args: emulator_arguments,
  kwargs: emulator_part)

# The recorder loads the last that the host can run. All give the same results.
instruction_sets = {'': []}
if has_avx2_emulator
  instruction_sets += {'-avx2': ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt']}
endif

emulator_targets = []
emulator_machines = []
foreach suffix, flags : instruction_sets
  machine = static_library('ptx-machine' + suffix, machine_sources, c_args: emulator_arguments + flags,
    kwargs: emulator_part)
  emulator_machines += machine
  emulator_targets += shared_module('umsim-emulator' + suffix, link_whole: cuda_runtime,
    link_with: [ptx_compiler, machine, core], link_args: '-Wl,-Bsymbolic-functions',
    install: true, install_dir: capture_folder, kwargs: emulator_part)
endforeach

foreach major : ['12', '13']
  versions = configure_file(input: 'runtime/api/versions.map.in', output: 'cudart@0@.map'.format(major),
    configuration: {'MAJOR': major})
  emulator_targets += shared_module('umsim-cudart' + major, 'runtime/api/versioned.c',
    c_args: strict_warnings + ['-DCUDA_MAJOR=' + major], link_depends: versions,
    link_args: ['-Wl,-soname,libcudart.so.' + major,
      '-Wl,--version-script,' + meson.current_build_dir() / 'cudart@0@.map'.format(major)],
    install: true, install_dir: capture_folder, kwargs: emulator_part)
endforeach
emulator_targets += shared_module('umsim-driver', 'runtime/api/driver.c', c_args: strict_warnings,
  link_args: '-Wl,-soname,libcuda.so.1', install: true, install_dir: capture_folder, kwargs: emulator_part)
