/* The structure that docs/architecture.md promises. */
#include "tests/support/command.h"

#include <string.h>

enum { LARGEST_CIRCLE = 3 };

#define BASE "sim|traces|models/base"
#define HARDWARE BASE "|models/hardware"
#define DRIVER_PORTS                                                                               \
    HARDWARE "|models/driver/(decisions|observer|stats|fault_latency|driver_config)"
#define DRIVER HARDWARE "|models/driver"

/* Each folder, and what it may include. */
static const char *const layers[][2] = {
    {"sim", "sim"},
    {"traces", "sim|traces"},
    {"models/base", BASE},
    {"models/hardware", HARDWARE},
    /* Only the engine knows of warps and SMs. */
    {"models/hardware/mmu", BASE "|models/hardware/(?!sm/)"},
    {"models/hardware/memory", BASE "|models/hardware/(?!sm/)"},
    {"models/hardware/fabric", BASE "|models/hardware/(?!sm/)"},
    {"models/hardware/host", BASE "|models/hardware/(?!sm/)"},
    {"models/driver", BASE "|models/hardware/(?!sm/)|models/driver"},
    {"models/driver/state", HARDWARE "|models/driver/(state|stats)"},
    {"models/driver/migration", DRIVER_PORTS "|models/driver/(state|migration)"},
    {"models/driver/threads", DRIVER_PORTS "|models/driver/(state|migration|threads)"},
    {"models/policy_runtime", DRIVER "|models/policy_runtime|models/analytic/learn"},
    {"models/observers", DRIVER "|models/observers"},
    {"models/pattern", "models/pattern/"},
    {"models/policies", "models/(policies|pattern)/"},
    {"models", "sim|traces|models"},
    {"studies", "sim|traces|models|studies"},
    {"capture", "sim|traces|capture"},
    {"capture/client", "capture/(client|protocol)"},
    {"capture/inject", "capture/(client|inject|protocol)"},
    {"capture/emulator/ptx", "sim|capture/emulator/ptx"},
    {"capture/emulator/machine",
     "sim|traces/ops|capture/(client/quiet|warp_ops|emulator/(ptx|machine))"},
    {"capture/emulator/compile", "sim|capture/emulator/(ptx|machine|compile)"},
    {"capture/emulator/runtime", "sim|traces|capture/(client|protocol|emulator)"},
    {"capture/record", "sim|traces|capture/(?!client|inject|emulator)"},
    {"preload", "preload|traces/hint_syntax"},
};

START_TEST(includes_point_one_way)
{
    g_autofree char *folder = source_path(layers[_i][0]);
    g_autofree char *includes = shell_output("grep -r --include='*.[ch]' '^#include' '%s'", folder);
    g_autofree char *wrong = g_strdup_printf(".*#include \"(?!(%s))[a-z]+/.*", layers[_i][1]);
    g_autoptr(GRegex) pattern = g_regex_new(wrong, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    ck_assert_msg(!g_regex_match(pattern, includes, 0, &match), "%s", g_match_info_fetch(match, 0));
}

static void assert_nothing_printed(const char *script)
{
    g_autofree char *root = source_path("");
    g_autofree char *printed = shell_output("cd '%s' && { %s; }", root, script);
    ck_assert_str_eq(printed, "");
}

/* This follows includes through every header, as far as they go. */
START_TEST(commands_and_studies_see_no_driver_header)
{
    assert_nothing_printed(
        "seen=$(find cli studies library -name '*.[ch]' | sort); while :; do "
        "more=$({ echo \"$seen\"; sed -n 's/^#include \"\\(.*\\)\"/\\1/p' $seen; } | sort -u); "
        "[ \"$more\" != \"$seen\" ] || break; seen=$more; done; "
        "echo \"$seen\" | grep -qx models/replay/replay.h || echo 'the replay was not reached'; "
        "echo \"$seen\" | grep -E '^models/(driver|observers)/|/(machine|simulation).h' || true");
}

/* A policy has none, like a plug-in, and the headers of api/ are the public ones. */
START_TEST(each_source_file_has_its_own_header)
{
    assert_nothing_printed(
        "for file in $(find models sim -name '*.c' ! -path 'models/policies/*/*'); do "
        "header=$(echo ${file%.c}.h | sed 's,models/policy_runtime/api,include/umsim/policy,'); "
        "[ -f $header ] || echo $file; done");
}

START_TEST(only_the_api_defines_the_policy_interface)
{
    assert_nothing_printed(
        "grep -rlE '^[a-zA-Z].*[ *]umsim_[a-z_]+\\([^;]*$' --include='*.c' models "
        "| grep -v '^models/policy_runtime/api/' || true");
}

/* Which object file of models/ uses a function or variable of which. */
typedef struct {
    GPtrArray *names;
    bool *reaches; /* [from * names->len + to] */
} CallGraph;

static guint object_index(GPtrArray *names, const char *name)
{
    guint index = names->len;
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index))
        g_ptr_array_add(names, g_strdup(name));
    return index;
}

static CallGraph read_call_graph(void)
{
    g_autofree char *arrows = shell_output(
        "cd $(dirname $(command -v umsim)) && nm -A -g -P $(ar t libumsim-core.a | grep /models_) "
        "| "
        "awk '$3 == \"U\" { uses[$1 \" \" $2] } $3 != \"U\" { home[$2] = $1 } END { for (use in "
        "uses) { split(use, part); if (part[2] in home) print part[1], home[part[2]] } }'");
    g_auto(GStrv) ends = g_strsplit_set(g_strchomp(arrows), " \n", -1);
    CallGraph graph = {g_ptr_array_new_with_free_func(g_free), NULL};
    for (char **end = ends; *end; end++)
        object_index(graph.names, *end);
    size_t count = graph.names->len;
    graph.reaches = g_new0(bool, count *count);
    for (char **end = ends; *end; end += 2)
        graph.reaches[object_index(graph.names, end[0]) * count +
                      object_index(graph.names, end[1])] = true;
    for (size_t via = 0; via < count; via++)
        for (size_t from = 0; from < count; from++)
            for (size_t to = 0; graph.reaches[from * count + via] && to < count; to++)
                graph.reaches[from * count + to] |= graph.reaches[via * count + to];
    return graph;
}

START_TEST(no_circle_of_calls_has_more_than_three_files)
{
    CallGraph graph = read_call_graph();
    size_t count = graph.names->len;
    ck_assert_uint_gt(count, 100);
    for (size_t file = 0; file < count; file++) {
        g_autoptr(GString) circle = g_string_new(NULL);
        unsigned members = 0;
        for (size_t other = 0; other < count; other++)
            if (graph.reaches[file * count + other] && graph.reaches[other * count + file]) {
                g_string_append_printf(circle, " %s", (char *)graph.names->pdata[other]);
                members++;
            }
        ck_assert_msg(members <= LARGEST_CIRCLE, "these call each other:%.1500s", circle->str);
    }
    g_ptr_array_unref(graph.names);
    g_free(graph.reaches);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, includes_point_one_way, 0, G_N_ELEMENTS(layers));
    tcase_add_test(tests, commands_and_studies_see_no_driver_header);
    tcase_add_test(tests, each_source_file_has_its_own_header);
    tcase_add_test(tests, only_the_api_defines_the_policy_interface);
    tcase_add_test(tests, no_circle_of_calls_has_more_than_three_files);
}
