# Each program, with its arguments. One fails when it misses its target.
benchmarks = {
  'replay_speed': [umsim, meson.project_source_root() / 'traces/samples'],
  'fidelity': [umsim, meson.project_source_root() / 'traces'],
  'full_size': [umsim],
  'import_raw': [],
  'policy_speed': [umsim],
  'repeats': [umsim],
  'scaling': [umsim],
  'sweep': [umsim],
  'trace_format': [meson.project_source_root() / '..' / 'shared' / 'traces' / 'captured'],
}
if is_variable('built_programs')
  benchmarks += {'emulator': [umsim, built_programs['kernels'], emulator_targets[0]]}
endif

foreach stem, arguments : benchmarks
  name = stem.replace('_', '-')
  program = executable(name, stem + '.c', 'measure.c',
    c_args: strict_warnings, dependencies: core_dependency)
  benchmark(name, program, args: arguments, timeout: 3600)
endforeach

if python.found()
  benchmark('llm-advice', python, args: files('llm_advice.py'), depends: umsim, timeout: 3600,
    env: {'UMSIM': umsim.full_path(), 'PYTHONPATH': meson.project_source_root() / 'python'})
endif
