sources += files(
  'energy.c',
  'history.c',
  'lists.c',
  'outcome_warnings.c',
  'result.c',
  'totals.c',
)
