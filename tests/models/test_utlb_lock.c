/* A pending fault locks its uTLB, which is what makes scattered accesses thrash. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

/* Warp 0 faults. Warp 1 then makes eight loads of a resident page, and computes for 100 us. */
#define NEIGHBOURS                                                                                 \
    ARRAY "alloc 0x400000 4096\nprefetch 0x400000 4096 gpu0\nsync\n"                               \
          "kernel k grid=1,1,1 block=64,1,1\ncta 0\nwarp 0\n" READ                                 \
          "warp 1\ncompute 2000\n" EIGHT("r 0 0x400000:128\nwait\n") "compute 200000\n"

START_TEST(a_neighbours_loads_of_mapped_pages_wait_for_the_fault)
{
    g_autoptr(json_t) locked = RUN(NEIGHBOURS, .set = "cost.wake=50us");
    g_autoptr(json_t) unlocked = RUN(NEIGHBOURS, .set = "cost.wake=50us faults.lock=off");
    g_autoptr(json_t) slower = RUN(NEIGHBOURS, .set = "cost.wake=60us");
    g_autoptr(json_t) slower_unlocked = RUN(NEIGHBOURS, .set = "cost.wake=60us faults.lock=off");
    assert_result(slower, "kernel_time_ns", number_in(locked, "kernel_time_ns") + 10000);
    assert_result(slower_unlocked, "kernel_time_ns", number_in(unlocked, "kernel_time_ns"));
}

/* Every thread walks a row of its own, in a matrix of 32 MiB with room for 20. Warps that may run
 * to their end need it about once. Held together, they need all of it at every step. */
START_TEST(rows_walked_together_thrash_where_they_do_not_fit)
{
    const char *rows = "gen:row-walk,bytes=32MiB,columns=256";
    g_autoptr(json_t) locked = RUN(rows, "rtx3090", .set = "gpu.memory=20MiB gpu.sms=8");
    g_autoptr(json_t) unlocked =
        RUN(rows, "rtx3090", .set = "gpu.memory=20MiB gpu.sms=8 faults.lock=off");
    g_autoptr(json_t) fitting = RUN(rows, "rtx3090", .set = "gpu.memory=40MiB gpu.sms=8");
    ck_assert_int_gt(number_in(locked, "kernel_time_ns"),
                     5 * number_in(unlocked, "kernel_time_ns"));
    ck_assert_int_gt(number_in(locked, "kernel_time_ns"),
                     10 * number_in(fitting, "kernel_time_ns"));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_neighbours_loads_of_mapped_pages_wait_for_the_fault);
    tcase_add_test(tests, rows_walked_together_thrash_where_they_do_not_fit);
}
