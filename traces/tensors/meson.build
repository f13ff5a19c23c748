sources += files(
  'caching_allocator.c',
  'kernels/access_batch.c',
  'kernels/attention.c',
  'kernels/convolution.c',
  'kernels/kernel_set.c',
  'kernels/product.c',
  'kernels/streaming.c',
  'tensor.c',
)
