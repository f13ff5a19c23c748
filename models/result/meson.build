sources += files(
  'energy.c',
  'history.c',
  'idle_keys.c',
  'job_window.c',
  'lists.c',
  'outcome_warnings.c',
  'regime.c',
  'result.c',
  'schema.c',
  'spread.c',
  'tally.c',
  'totals.c',
)
