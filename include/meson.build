# The target's name differs from the program's, so that `meson compile umsim` is not ambiguous.
library = shared_library('libumsim', files('../models/replay/library.c'), name_prefix: '',
  soversion: 1, gnu_symbol_visibility: 'hidden', c_args: strict_warnings,
  dependencies: core_dependency, install: true, install_tag: 'devel')
install_headers('umsim/policy.h', 'umsim/umsim.h', subdir: 'umsim')
install_subdir('umsim/policy', install_dir: get_option('includedir') / 'umsim', install_tag: 'devel')
import('pkgconfig').generate(name: 'umsim', description: 'Replays and policy plug-ins for umsim',
  libraries: ['-L${libdir}', '-lumsim'])
