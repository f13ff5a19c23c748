test_names += [
  'sim/event_queue',
  'sim/units',
]
