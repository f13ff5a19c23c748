/* How the driver keeps the copies and mappings of a page right when several processors use it. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

#define KEPT_ON_HOST ARRAY "advise 0x200000 0x200000 preferred cpu\n"

/* PCIe has no native atomics, so each GPU's system-wide atomic takes the other's right to write. */
START_TEST(a_system_wide_atomic_revokes_other_writers)
{
    const char *trace = KEPT_ON_HOST TWICE(ON(0, ATOMIC) ON(1, ATOMIC)) ON(0, READ);
    g_autoptr(json_t) system_wide =
        RUN(.trace = trace, .set = "trace.atomics=system policy.thrashing=none");
    g_autoptr(json_t) device_wide = RUN(.trace = trace, .set = "policy.thrashing=none");
    assert_result(system_wide, "faults.gpu", 4);
    assert_result(system_wide, "moved.bytes", 0);
    assert_result(device_wide, "faults.gpu", 2);
}

/* On an AC922 both the CPU and gpu0 are an NVLink away from gpu1, and both have a copy. */
START_TEST(a_copy_comes_from_a_fast_peer_before_a_fast_cpu)
{
    g_autoptr(json_t) result =
        RUN(.trace = ARRAY "advise 0x200000 0x200000 read-mostly\n" ON(0, READ) ON(1, READ),
            .system = "ac922", .set = "policy.prefetch=none");
    ck_assert_int_eq(copied_bytes(result, "gpu0", "gpu1"), 64 * KIB);
    ck_assert_int_eq(copied_bytes(result, "cpu", "gpu1"), 0);
}

#define REWRITE "host w 0x200000 4096\n"
#define DUPLICATED ARRAY "advise 0x200000 0x200000 read-mostly\n" ON(0, READ) ON(1, READ)
#define ANEW(kind) "free 0x200000\nalloc 0x200000 0x200000 kind=" kind "\n"

/* Each kernel reads one line, so every miss of gpu0's L2 shows a line that had gone. */
START_TEST(l2_forgets_a_page_that_leaves)
{
    const struct {
        const char *trace, *set;
        int misses;
    } cases[] = {
        {ARRAY ON(0, READ) ON(0, READ), NULL, 1},
        {ARRAY ON(0, READ) REWRITE ON(0, READ) ANEW("managed") REWRITE ON(0, READ), NULL, 3},
        {ARRAY ANEW("device") ON(0, READ) ANEW("device") ON(0, READ), "trace.device_memory=keep",
         2},
        /* gpu1's duplicate clears the accessed bits while gpu0 keeps its copy. */
        {DUPLICATED ON(0, READ), NULL, 1},
        {DUPLICATED REWRITE ON(0, READ), NULL, 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = RUN(cases[i].trace, .set = cases[i].set);
        assert_result(result, "gpus.0.caches.l2_misses", cases[i].misses);
    }
}

/* gpu0's second load is issued after a synchronisation, and after gpu1's write. The first load's
 * line is still on its way then, since the link is slow. */
START_TEST(a_load_after_a_synchronisation_does_not_join_an_older_fill)
{
    g_autoptr(json_t) result = RUN(
        "umtrace 1\nalloc 0x200000 4096 kind=pinned\n" ON(
            0, WRITE) "kernel k grid=1 block=32 gpu=0 stream=1\ncta 0\nwarp 0\n" READ
                      "idle 2000\nkernel k grid=1 block=32 gpu=1 stream=2\ncta 0\nwarp 0\n" WRITE
                      "idle 2000\nkernel k grid=1 block=32 gpu=0 stream=3\ncta 0\nwarp 0\n" READ,
        .policy = "selective-caching", .set = "link.pcie.latency=10us");
    ck_assert_int_eq(remote_bytes(result, "cpu", "gpu0"), 2 * 128);
}

/* The CPU's write takes gpu0's right to atomics, though not its mapping. */
START_TEST(a_new_writer_revokes_atomics_that_are_not_native)
{
    g_autoptr(json_t) result =
        RUN(KEPT_ON_HOST ON(0, ATOMIC) "host w 0x200000 4\n" ON(0, READ) ON(0, ATOMIC),
            .set = "trace.atomics=system policy.thrashing=none");
    assert_result(result, "kernels.1.own_faults", 0);
    assert_result(result, "kernels.2.own_faults", 1);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_new_writer_revokes_atomics_that_are_not_native);
    tcase_add_test(tests, a_load_after_a_synchronisation_does_not_join_an_older_fill);
    tcase_add_test(tests, l2_forgets_a_page_that_leaves);
    tcase_add_test(tests, a_system_wide_atomic_revokes_other_writers);
    tcase_add_test(tests, a_copy_comes_from_a_fast_peer_before_a_fast_cpu);
}
