# The presets are compiled in, so that umsim works from anywhere. configs.gresource.xml lists them.
config_files = custom_target(input: 'configs.gresource.xml', output: 'config_files.c', depfile: 'config_files.d',
  command: [embed_files, 'config_files', '@OUTPUT@', '@DEPFILE@'])
configs = static_library('umsim-configs', config_files, include_directories: includes,
  gnu_symbol_visibility: 'hidden', override_options: 'warning_level=1')
