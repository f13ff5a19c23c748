/* Each kind of damage that --check must report. A policy does the damage, where need be by
 * reaching into the driver's state. */
#include "models/driver/state/va_block.h"
#include "models/policy_runtime/context.h"
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

static void cache_unmapped_translation(UmsimContext *context, UmsimTranslation *miss)
{
    const uint64_t far_away = UINT64_C(1) << 20;
    umsim_tlb_add(umsim_first_tlb(context, miss->gpu, miss->sm), miss->entry + far_away);
}

START_TEST(a_tlb_entry_without_a_mapping_is_reported)
{
    UmsimPolicy vandal = {UMSIM_POLICY_HEADER, .name = "vandal", .summary = "",
                          .translate = cache_unmapped_translation};
    g_autofree char *message = refusal_of_scenario(
        &(Scenario){ARRAY ON(0, READ), .set = "policy.translation=vandal", .plugin = &vandal},
        SIM_ERROR_RUN);
    assert_contains(message, "a TLB of gpu0 holds");
}

static void mirror_all(UmsimContext *context G_GNUC_UNUSED, UmsimFault *fault)
{
    fault->mirror = umsim_pages_range(fault->first_page, fault->end_page);
}

static void forward_first_line(UmsimContext *context, const UmsimAccess *access)
{
    if (access->writes && !(access->address % 4096))
        umsim_forward_store(context, access->requester, umsim_copies(access->block, access->page),
                            access->address, 128);
}

START_TEST(a_mirror_that_missed_a_store_is_reported)
{
    UmsimPolicy careless = {UMSIM_POLICY_HEADER, .name = "careless", .summary = "",
                            .replicate = mirror_all, .on_access = forward_first_line};
    Scenario scenario = {ARRAY ON(0, READ) ON(1, READ) ON(0, WRITE) ON(1, READ),
                         .set = PEERS "policy.replication=careless", .plugin = &careless};
    json_decref(run_scenario(&scenario));
    scenario.trace = ARRAY ON(0, READ) ON(1, READ) ON(0, WRITE "w 0 0x200080:128\n") ON(1, READ);
    g_autofree char *message = refusal_of_scenario(&scenario, SIM_ERROR_RUN);
    assert_contains(message, "processor 2 accessed a stale copy of 0x200000");
}

static void lose_the_only_copy(UmsimContext *context G_GNUC_UNUSED, UmsimBlock *block)
{
    block->on[UMSIM_CPU].resident.words[7] = 0;
}

static void drop_a_mapped_copy(UmsimContext *context G_GNUC_UNUSED, UmsimBlock *block)
{
    block->on[UMSIM_GPU(0)].resident.words[0] &= ~UINT64_C(2);
    block->populated.words[0] &= ~UINT64_C(2);
}

static void duplicate_a_writable_page(UmsimContext *context G_GNUC_UNUSED, UmsimBlock *block)
{
    umsim_pages_add(&block->on[UMSIM_CPU].resident, 0);
}

static void forget_a_frame(UmsimContext *context, UmsimBlock *block G_GNUC_UNUSED)
{
    context->world->pools[UMSIM_GPU(0)].filled_frames--;
}

static void take_in_a_page_unseen(UmsimContext *context G_GNUC_UNUSED, UmsimBlock *block)
{
    umsim_pages_add(&block->on[UMSIM_GPU(0)].resident, 511);
    compact_add(&block->mirrored, umsim_pages_range(511, 512));
}

static void overload_a_link(UmsimContext *context, UmsimBlock *block G_GNUC_UNUSED)
{
    link_graph_link(&context->world->space->topology->graph, 0)->channels[0].payload_bytes += GIB;
}

static const struct {
    void (*damage)(UmsimContext *context, UmsimBlock *block);
    const char *report;
} damages[] = {
    {lose_the_only_copy, "0x3c0000 has lost its last copy"},
    {drop_a_mapped_copy, "maps 0x201000 on processor 1, which has no copy"},
    {duplicate_a_writable_page, "may write 0x200000, which has several copies"},
    {forget_a_frame, "gpu0 counts 0 frames in use, but pages fill 1"},
    {take_in_a_page_unseen, "gpu0 took in 65536 bytes and gave up 0, but holds 69632"},
    {overload_a_link, "carried more than its bandwidth allows"},
};

static void do_damage(UmsimContext *context, const UmsimKernelEvent *event G_GNUC_UNUSED)
{
    damages[umsim_parameter(context, 0)].damage(context, umsim_block_at(context, 0x200000));
}

static void prefetch_64k(UmsimContext *context G_GNUC_UNUSED, UmsimFault *fault)
{
    fault->prefetch = umsim_pages_round_out(fault->pages, 16);
}

START_TEST(damaged_state_is_reported)
{
    UmsimPolicy vandal = {
        UMSIM_POLICY_HEADER,
        .name = "vandal",
        .summary = "",
        .parameters = (const UmsimParameter[]){{"damage", UMSIM_COUNT, "0", 0, 99, ""}, {0}},
        .prefetch = prefetch_64k,
        .on_kernel_end = do_damage};
    g_autofree char *set = g_strdup_printf("policy.prefetch=vandal vandal.damage=%d", _i);
    g_autofree char *message = refusal_of_scenario(
        &(Scenario){ARRAY ON(0, WRITE), .set = set, .plugin = &vandal}, SIM_ERROR_RUN);
    assert_contains(message, damages[_i].report);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, damaged_state_is_reported, 0, G_N_ELEMENTS(damages));
    tcase_add_test(tests, a_mirror_that_missed_a_store_is_reported);
    tcase_add_test(tests, a_tlb_entry_without_a_mapping_is_reported);
}
