sources += files(
  'figure_file.c',
  'findings.c',
  'kernel_totals.c',
  'page.c',
  'report.c',
  'run_detail.c',
  'scripts.c',
)

# The page's markup, style and scripts are compiled in.
report_page = static_library('umsim-report-page',
  import('gnome').compile_resources('umsim-report-page', 'report.gresource.xml',
    c_name: 'umsim_report_page'),
  dependencies: dependencies, override_options: 'warning_level=1')
