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
page_files = custom_target(input: 'report.gresource.xml', output: 'page_files.c', depfile: 'page_files.d',
  command: [embed_files, 'report_page_files', '@OUTPUT@', '@DEPFILE@'])
report_page = static_library('umsim-report-page', page_files, include_directories: includes,
  gnu_symbol_visibility: 'hidden', override_options: 'warning_level=1')
