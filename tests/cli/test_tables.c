/* Tables, INI files and hints as people and spreadsheets save them. */
#include "tests/support/studies.h"

/* A clean table, and a command that prints what it makes of t.csv. */
static const char *const tables[][2] = {
    {"machine,kernel,size,time_s\na,k,1,1.5\na,k,2,2.5\nb,k,1,0.5\nb,k,2,1.25\n",
     "umsim predict t.csv"},
    {"measured,unit,trace,result,limit,system\n90.5,us,tiny.txt,job_time_ns,none,t4\n",
     "umsim validate --measurements t.csv"},
    {"trace,policy,status,run,job_time_ns,faults.gpu\na,nvidia-uvm,ok,r0,300.5,4\na,ideal,ok,r1,"
     "100,0\n",
     "umsim compare t.csv"},
    {"trace,policy,status,run,job_time_ns,faults.gpu\na,nvidia-uvm,ok,r0,300.5,4\na,ideal,ok,r1,"
     "100,0\n",
     "umsim report t.csv -o -"},
};

/* Scripts for sed. */
static const char *const habits[] = {
    "1s/.*/\\U&/",
    "1s/\\b./\\u&/g",
    "1s/$/,Remarks/; 2,$s/$/,\"fine, I think\"/",
    "1s/^/,/; 2,$s/^/7,/",
    "1s/^/# mine\\n/; $s/$/\\n# the end, at last/",
    "1s/^/My table,,\\n\\n/; $s/$/\\n,,,/",
    "s/,/;/g",
    "s/,/;/g; s/\\([0-9]\\)\\.\\([0-9]\\)/\\1,\\2/g; 1s/^/sep=;\\n/",
    "s/,/\\t/g",
    "s/,/\u00a0, /g; s/$/,\\r/; 1s/^/\xef\xbb\xbf/",
};

START_TEST(every_table_takes_every_habit)
{
    const char *const *table = tables[_i % G_N_ELEMENTS(tables)];
    start_afresh();
    write_file("t.csv", table[0]);
    g_autofree char *clean = shell_output("%s", table[1]);
    g_autofree char *typed =
        shell_output("sed -i '%s' t.csv && %s", habits[_i / G_N_ELEMENTS(tables)], table[1]);
    ck_assert_uint_gt(strlen(clean), 100);
    ck_assert_msg(g_str_equal(clean, typed), "%.900s", typed);
}
END_TEST

#define RESULTS "trace,policy,status,run,job_time_ns\n"

/* A table, a command, its status, and what it must say. */
static const struct {
    const char *table, *command;
    int status;
    const char *part;
} remarks[] = {
    {"gpu;kernel;size;time_s\na;k;1,024;1\n", "predict", 2,
     "t.csv:2: size is '1,024', which is no number from 0 to 1e30; a comma may"},
    {"gpu;kernel;size;time_s\na;k;1.024;1,5\n", "predict", 2,
     "t.csv:2: in a table like this, the point of '1.024'"},
    {"trace;policy;status;run;job_time_ns\na;nvidia-uvm;ok;;1,500\na;ideal;ok;;0,5\n", "compare", 0,
     "3.00"},
    {"trace;policy;status;run;job_time_ns\na;nvidia-uvm;ok;;1.500\na;ideal;ok;;0.5\n", "compare", 0,
     "3.00"},
    {"gpu,kernel,n,time_s\na,k,1,1\nb,k,x,1\nc,k,2,1\n", "predict", 2, "t.csv:3: n is 'x'"},
    {"gpu,kernel,who,time_s\na,k,me,1\nb,k,,1\n", "predict", 0, "the column 'who' is not numbers"},
    {"gpu,kernel,time_s\na,k,1\nb,k,2\nb,K,2\n", "predict", 0,
     "the kernel 'K' (line 4) has times on fewer than two machines, so it is not scored; is it "
     "'k'?"},
    {"measured,unit,trace,result,polcy\n", "validate --measurements", 2,
     "t.csv:1: unknown column 'polcy'; did you mean 'policy'?"},
    {"measured,unit,trace,result,system,limit,Date\n9,us,tiny.txt,time_ns,t4,none,May\n",
     "validate --measurements", 0, "the column 'Date' is not used"},
    {RESULTS "a,nvidia-uvm,ok,r,fast\n", "compare", 2, "t.csv:2: job_time_ns is 'fast'"},
    {RESULTS "#1.umt,nvidia-uvm,OK,r,6\n#1.umt,ideal,ok,s,2\n", "compare", 0, "3.00"},
};

START_TEST(what_is_doubtful_in_a_table_is_named)
{
    start_afresh();
    write_file("t.csv", remarks[_i].table);
    assert_prints(remarks[_i].status, remarks[_i].part, "umsim %s t.csv", remarks[_i].command);
}
END_TEST

static const char *const typed_policies[] = {
    "[preset]\ninclude = \"nvidia-uvm\"\n[policy]\neviction = \"clock\" # mine\n[cost]\nwake = "
    "\"12us\"\n",
    "[preset]\ninclude = 'ideal', \u201cnvidia-uvm\u201d\n[policy]\neviction = "
    "'clock'\n[cost]\nwake = 12us\n",
    "[Preset]\nInclude\u00a0=\u00a0nvidia-uvm\n[POLICY]\nEVICTION = clock\n[cost]\nwake = "
    "12\u00a0us\n",
};

START_TEST(quotes_case_and_no_break_spaces_configure_alike)
{
    start_afresh();
    write_file("p.ini", typed_policies[_i]);
    g_autoptr(json_t) result = shell_json("umsim run tiny.txt --policy p.ini --json -");
    ck_assert_str_eq(json_text_at(result, "config.policy.eviction"), "clock");
    ck_assert_str_eq(json_text_at(result, "config.policy.prefetch"), "nvidia-tree");
    ck_assert_str_eq(json_text_at(result, "config.cost.wake"), "12us");
}
END_TEST

START_TEST(slips_that_cannot_be_seen_are_taken_or_named)
{
    start_afresh();
    assert_prints(2, "'64KB' is 64000 bytes, which is out of range; did you mean 64KiB?",
                  "umsim run tiny.txt --set gpu.page_size=64KB");
    write_file("h", "umhints\u00a01\nallocation\u00a00\u00a0bytes=65536\nprefetch\u00a00 65536 "
                    "gpu0\u00a0before=0\n");
    g_autoptr(json_t) result = shell_json("umsim run tiny.txt --hints h --json -");
    ck_assert_double_eq(json_number_at(result, "faults.gpu"), 0);
    write_file("t.txt", "umtrace 1\nalloc\u00a00x200000 64\n");
    assert_prints(2, "alloc<no-break space>0x200000", "umsim run t.txt");
}
END_TEST

START_TEST(a_result_with_reals_for_integers_is_the_same_result)
{
    start_afresh();
    assert_succeeds("umsim run tiny.txt --json a.json && sed -E 's/\": ([0-9]+)(,?)$/\": "
                    "\\1.0\\2/' a.json > b.json && grep -q '\"run.gpus\": 1.0' b.json");
    g_autoptr(json_t) difference = shell_json("umsim compare a.json b.json --json -");
    ck_assert(json_is_array(json_at(difference, "config")));
    ck_assert_uint_eq(json_array_size(json_at(difference, "config")), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_table_takes_every_habit, 0,
                        G_N_ELEMENTS(tables) * G_N_ELEMENTS(habits));
    tcase_add_loop_test(tests, what_is_doubtful_in_a_table_is_named, 0, G_N_ELEMENTS(remarks));
    tcase_add_loop_test(tests, quotes_case_and_no_break_spaces_configure_alike, 0,
                        G_N_ELEMENTS(typed_policies));
    tcase_add_test(tests, slips_that_cannot_be_seen_are_taken_or_named);
    tcase_add_test(tests, a_result_with_reals_for_integers_is_the_same_result);
}
