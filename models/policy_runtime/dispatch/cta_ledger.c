#include "models/policy_runtime/dispatch/cta_ledger.h"

static int compare_cta_ranges(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    const CtaRange *left = a, *right = b;
    return left->end <= right->next ? -1 : left->next >= right->end;
}

CtaLedger cta_ledger_new(void)
{
    return (CtaLedger){g_tree_new_full(compare_cta_ranges, NULL, g_free, NULL)};
}

void cta_ledger_clear(CtaLedger *ledger)
{
    g_tree_unref(ledger->ranges);
}

bool cta_ledger_add(CtaLedger *ledger, CtaRange range)
{
    if (g_tree_lookup(ledger->ranges, &range))
        return false;
    CtaRange *before =
        range.next ? g_tree_lookup(ledger->ranges, &(CtaRange){range.next - 1, range.next}) : NULL;
    CtaRange *after = g_tree_lookup(ledger->ranges, &(CtaRange){range.end, range.end + 1});
    if (after) {
        range.end = after->end;
        g_tree_remove(ledger->ranges, after);
    }
    if (before) {
        before->end = range.end;
    } else {
        CtaRange *kept = g_memdup2(&range, sizeof range);
        g_tree_insert(ledger->ranges, kept, kept);
    }
    return true;
}
