sources += files(
  'address_map.c',
  'error.c',
  'line_reader.c',
  'output_file.c',
  'setting.c',
  'spill_array.c',
  'units.c',
)
