sources += files(
  'binary_read.c',
  'binary_write.c',
  'body_packer.c',
  'chunk_decode.c',
  'chunk_encode.c',
  'packed_body.c',
  'record.c',
  'text_fields.c',
  'text_item_parse.c',
  'text_item_write.c',
  'text_read.c',
  'text_write.c',
)
