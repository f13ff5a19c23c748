capture_folder = get_option('libdir') / 'umsim'
has_avx2_emulator = host_machine.cpu_family() == 'x86_64' and get_option('b_sanitize') == 'none'
capture_paths = configure_file(output: 'capture_paths.h', configuration: {
  'INSTALLED_CAPTURE_FOLDER': '"@0@"'.format(get_option('prefix') / capture_folder),
  'HAS_AVX2_EMULATOR': has_avx2_emulator,
})

# The recorder needs nothing of CUDA's, and says what is missing if the rest was not built.
sources += files(
  'record/allocations.c',
  'record/bodies.c',
  'record/call_sites.c',
  'record/capture.c',
  'record/durations.c',
  'record/environment.c',
  'record/finish.c',
  'record/gpu.c',
  'record/listener.c',
  'record/ordering.c',
  'record/polls.c',
  'record/process.c',
  'record/recording.c',
  'record/self_test.c',
  'record/touches.c',
  'record/transfers.c',
)

# What a recorded process needs to talk to the recorder. It uses only libc.
client_sources = files('client/channel.c', 'client/names.c', 'client/selection.c')

fs = import('fs')
nvcc = find_program('nvcc', dirs: '/usr/local/cuda/bin', required: false)
# A toolkit that refuses this compiler must not stop the rest from building.
has_nvcc = nvcc.found() and run_command(nvcc, '-E', '-x', 'cu', '/dev/null', check: false).returncode() == 0
sanitizer_folder = ''
if has_nvcc
  toolkit = run_command('find-toolkit', nvcc, check: true).stdout().strip()
  nvcc_linking = [nvcc, '-Wno-deprecated-gpu-targets', '-L', toolkit / 'lib']
  foreach prefix : [toolkit, toolkit / 'extras', get_option('sanitizer_api')]
    # A relative prefix counts from the project's root.
    folder = meson.project_source_root() / prefix / 'compute-sanitizer'
    if fs.exists(folder / 'include/sanitizer.h')
      sanitizer_folder = folder
    endif
  endforeach
endif
cuda_headers = []
lack = ''
if not nvcc.found()
  lack = 'there is no nvcc'
elif not has_nvcc
  lack = 'nvcc refuses this compiler'
elif sanitizer_folder == ''
  lack = 'the toolkit has no Sanitizer API'
else
  # The toolkit's come first, since both have generated_*_meta.h, which must fit its cuda.h.
  foreach folder : [toolkit, toolkit / 'targets/@0@-linux'.format(host_machine.cpu_family()),
      toolkit / 'extras/CUPTI', sanitizer_folder]
    cuda_headers += ['-isystem', folder / 'include']
  endforeach
  if not cc.has_header('nvtx3/nvToolsExt.h', args: cuda_headers)
    lack = 'the toolkit has no NVTX'
  elif not cc.has_header_symbol('sanitizer.h', 'SANITIZER_CBID_DRIVER_API_cuMemAdvise_v2', args: cuda_headers)
    lack = 'the Sanitizer API is older than that of CUDA 12.2, or does not fit the toolkit'
  endif
endif
can_capture = lack == ''
summary('capture on a GPU', can_capture ? sanitizer_folder : 'not built, since ' + lack + '; see docs/capture.md')
if not can_capture
  subdir_done()
endif

# The patches need Volta's independent threads. Code for a major version runs on its minor ones.
architectures = []
foreach code : run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  version = code.split('_')[1]
  if version.to_int() >= 70 and (version.endswith('0') or version == '75')
    architectures += '-gencode=arch=compute_@0@,code=sm_@0@'.format(version)
  endif
endforeach

# Later versions of the API have these.
foreach name, prefix : {
  'BULK_COPY_GLOBAL_TO_SHARED': 'INSTRUCTION', 'BULK_REDUCTION_SHARED_TO_GLOBAL': 'INSTRUCTION',
  'cuTensorMapEncodeIm2colWide': 'CBID_DRIVER_API', 'cuMemDiscardBatchAsync': 'CBID_DRIVER_API',
}
  if cc.has_header_symbol('sanitizer.h', 'SANITIZER_' + prefix + '_' + name, args: cuda_headers)
    cuda_headers += '-DHAS_' + name
  endif
endforeach
configure_file(input: sanitizer_folder / 'libsanitizer-public.so', output: '@PLAINNAME@', copy: true,
  install_dir: capture_folder)

# These are loaded into programs that have no sanitizer's runtime.
injected = {
  'gnu_symbol_visibility': 'hidden', 'c_args': strict_warnings + cuda_headers,
  'include_directories': includes, 'override_options': ['b_sanitize=none'],
  'install': true, 'install_dir': capture_folder,
}
threads = dependency('threads')
capture_targets = [
  shared_module('umsim-capture',
    files('inject/callbacks.c', 'inject/drain.c', 'inject/launches.c', 'inject/modules.c', 'inject/nvtx.c'),
    client_sources,
    dependencies: [threads, cc.find_library('dl'),
      cc.find_library('sanitizer-public', dirs: sanitizer_folder)], kwargs: injected),
  custom_target(input: 'patches.cu', output: 'patches.fatbin', depend_files: 'ring.h',
    command: [nvcc, '--fatbin', '--compile-as-tools-patch', architectures, '-Werror=all-warnings',
      '-Wno-deprecated-gpu-targets', '-I', sanitizer_folder / 'include', '@INPUT@', '-o', '@OUTPUT@'],
    install: true, install_dir: capture_folder),
  custom_target(input: 'self_test.cu', output: 'self-test',
    command: [nvcc_linking, architectures, '-O2', '-Xcompiler=-g', '@INPUT@', '-o', '@OUTPUT@'],
    install: true, install_dir: capture_folder),
]

cupti_folders = [toolkit / 'lib64', toolkit / 'lib', toolkit / 'extras/CUPTI/lib64']
cupti = cc.find_library('cupti', dirs: cupti_folders, required: false)
if cupti.found()
  capture_targets += shared_module('umsim-timer', files('client/channel.c', 'inject/timer.c'),
    dependencies: [threads, cupti], install_rpath: ':'.join(cupti_folders), kwargs: injected)
endif
