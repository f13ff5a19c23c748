sources += files(
  'memory_size.c',
  'policy_choice.c',
  'presets.c',
  'run_config.c',
  'run_plan.c',
  'setup.c',
)
