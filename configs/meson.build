# The presets are compiled in, so that umsim works from anywhere. configs.gresource.xml lists them.
resources = import('gnome').compile_resources('umsim-configs', 'configs.gresource.xml',
  c_name: 'umsim_configs')
configs = static_library('umsim-configs', resources, dependencies: dependencies,
  override_options: 'warning_level=1')
