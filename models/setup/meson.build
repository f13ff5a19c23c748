sources += files(
  'driver_release.c',
  'memory_size.c',
  'policy_choice.c',
  'presets.c',
  'run_config.c',
  'run_plan.c',
  'setup.c',
  'system.c',
  'import/nccl_xml.c',
  'import/rewire.c',
  'import/smi_matrix.c',
  'import/wiring.c',
)
