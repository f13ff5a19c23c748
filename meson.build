project('umsim', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=3', 'werror=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DUMSIM_VERSION="@0@"'.format(meson.project_version()),
  # Results must not depend on whether the processor fuses multiply and add.
  '-ffp-contract=off',
  language: 'c',
)
# It takes a variable that is only cleaned up for unused.
if cc.get_id() == 'clang' and cc.version().version_compare('<15')
  add_project_arguments('-Wno-unused-variable', language: 'c')
endif
strict_warnings = cc.get_supported_arguments(
  '-Wcast-qual', '-Wconversion', '-Wdouble-promotion', '-Wformat=2', '-Wmissing-declarations',
  '-Wmissing-prototypes', '-Wold-style-definition', '-Wshadow', '-Wstrict-prototypes', '-Wundef',
  '-Wvla', '-Wwrite-strings',
)

dependencies = [cc.find_library('m'), cc.find_library('dl'), cc.find_library('csv'), cc.find_library('svm')]
# The C++ runtime demangles kernels' names.
dependencies += cc.find_library('stdc++')
foreach name : ['duktape', 'glib-2.0', 'jansson', 'libarchive', 'liblz4', 'libxxhash', 'libzstd', 'nlopt', 'zlib']
  dependencies += dependency(name, include_type: 'system')
endforeach
includes = [include_directories('.', 'include')]

sources = []
subdir('sim')
subdir('traces')
subdir('models')
subdir('studies')
subdir('configs')
subdir('capture')

core = static_library('umsim-core', sources, link_with: [configs, report_page],
  # Plug-ins see the public headers' names, and no others.
  gnu_symbol_visibility: 'hidden',
  c_args: strict_warnings, dependencies: dependencies, include_directories: includes)
core_dependency = declare_dependency(
  link_with: core, dependencies: dependencies, include_directories: includes)

subdir('capture/emulator')
subdir('cli')
umsim = executable('umsim', cli_sources, gnu_symbol_visibility: 'hidden', export_dynamic: true,
  c_args: strict_warnings, dependencies: core_dependency, install: true)

install_subdir('docs', install_dir: get_option('datadir') / 'doc/umsim', strip_directory: true)

subdir('include')
subdir('library')
subdir('preload')
subdir('python')
subdir('tests')
subdir('benchmarks')
