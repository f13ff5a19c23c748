sources += files(
  'claim.c',
  'findings.c',
  'runs.c',
)
