/* Pieces of text traces that are small enough to follow by hand on tests/data/round.ini. */
#pragma once

/* Settings: all four GPUs on one NVLink switch, and no L1 to hide a second access. */
#define PEERS "run.gpus=4 link.nvlink.connect=gpu*-hub "
#define NO_L1 "cache.l1_size=0B "

/* One block, which the CPU has written. */
#define ARRAY "umtrace 1\nalloc 0x200000 0x200000\nhost w 0x200000 0x200000\n"

/* A launch of one warp, which the host waits for. */
#define ON(gpu, ops) "kernel k grid=1,1,1 block=32,1,1 gpu=" #gpu "\ncta 0\nwarp 0\n" ops "sync\n"

/* The first line of the array, or one word of each of its pages. */
#define READ "r 0 0x200000:128\nwait\n"
#define WRITE "w 0 0x200000:128\n"
#define ATOMIC "a 0 0x200000:4\nwait\n"
#define ALL_PAGES "r 0 0x200000:4:512:4096\nwait\n"

/* Long enough for the driver's background work on a few pages. */
#define PAUSE "compute 200000\n"

#define TWICE(text) text text
#define EIGHT(text) TWICE(TWICE(TWICE(text)))
