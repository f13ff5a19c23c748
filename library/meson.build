# The target's name differs from the program's, so that `meson compile umsim` is not ambiguous.
library = shared_library('libumsim', files('library.c'), name_prefix: '',
  soversion: 1, gnu_symbol_visibility: 'hidden', c_args: strict_warnings,
  dependencies: core_dependency, install: true, install_tag: 'devel')
import('pkgconfig').generate(name: 'umsim', description: 'Replays and policy plug-ins for umsim',
  libraries: ['-L${libdir}', '-lumsim'])
