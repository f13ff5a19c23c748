sources += files(
  'observations.c',
  'profile_table.c',
  'sweep_observations.c',
  'table_facts.c',
)
