sources += files(
  'cores.c',
  'error.c',
  'units.c',
  'config/config.c',
  'config/ini.c',
  'config/setting.c',
  'engine/address_map.c',
  'engine/event_queue.c',
  'engine/pool.c',
  'engine/time_histogram.c',
  'io/claimed_outputs.c',
  'io/csv_reader.c',
  'io/disk_cache.c',
  'io/json_path.c',
  'io/libarchive.c',
  'io/line_reader.c',
  'io/output_file.c',
  'io/signals.c',
  'io/spill_array.c',
  'io/timeline.c',
)

embed_files = [find_program('io/embed_files.py'), '@INPUT@']
