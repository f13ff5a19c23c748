hints_preload = shared_module('umsim-hints',
  files('hints_preload.c', 'plan.c', 'runtime.c', '../traces/hint_syntax.c'),
  gnu_symbol_visibility: 'hidden', c_args: strict_warnings, include_directories: includes,
  # It is loaded into programs that have no sanitizer's runtime.
  override_options: ['b_sanitize=none'],
  dependencies: [cc.find_library('dl'), dependency('threads')], install: true)
