/* An NVTX tool: it follows each thread's ranges, and the regions that an allocator announces. */
#pragma once

/* The calling thread's open ranges, outermost first, between slashes. */
const char *nvtx_ranges(void);
