/* nvidia-smi's matrix and NCCL's XML as systems. */
#include "tests/support/studies.h"

#define RUN "umsim run gen:stencil2d,bytes=1MiB,passes=2 --json - "

/* Eight GPUs, four to a socket, with a network card beside each pair if `pairs_share_switches`. */
static void write_matrix(const char *(*path)(int, int), bool pairs_share_switches)
{
    g_autoptr(GString) text = g_string_new("\t\033[4m");
    for (int device = 0; device < (pairs_share_switches ? 12 : 8); device++)
        g_string_append_printf(text, "%s%d\t", device < 8 ? "GPU" : "NIC", device % 8);
    g_string_append(text, "CPU Affinity\tNUMA Affinity\tGPU NUMA ID\033[0m\n");
    for (int gpu = 0; gpu < 8; gpu++) {
        g_string_append_printf(text, "GPU%d", gpu);
        for (int peer = 0; peer < 8; peer++)
            g_string_append_printf(text, "\t%s", gpu == peer ? " X " : path(gpu, peer));
        for (int card = 0; pairs_share_switches && card < 4; card++)
            g_string_append_printf(text, "\t%s",
                                   card == gpu / 2       ? "PXB"
                                   : card / 2 == gpu / 4 ? "NODE"
                                                         : "SYS");
        g_string_append(text, gpu < 4 ? "\t0-15,32-47\t0\t\tN/A\n" : "\t16-31,48-63\t1\t\tN/A\n");
    }
    write_file("topo.txt", g_string_append(text, "\nLegend:\n\n  X    = Self\n")->str);
}

static const char *cube_mesh(int gpu, int peer)
{
    return gpu / 4 == peer / 4 || gpu % 4 == peer % 4 ? "NV1" : "SYS";
}

static const char *twelve_links(int gpu G_GNUC_UNUSED, int peer G_GNUC_UNUSED)
{
    return "NV12";
}

static const char *eighteen_links(int gpu G_GNUC_UNUSED, int peer G_GNUC_UNUSED)
{
    return "NV18";
}

static const struct {
    const char *preset, *model;
    const char *(*path)(int, int);
    bool pairs_share_switches;
} machines[] = {{"dgx1-p100", "p100", cube_mesh, true},
                {"dgx-a100", "A100", twelve_links, true},
                {"dgx-h100", "h100", eighteen_links, false}};

START_TEST(the_matrix_of_a_known_machine_replays_as_its_preset)
{
    write_matrix(machines[_i].path, machines[_i].pairs_share_switches);
    g_autoptr(json_t) preset = shell_json(RUN "--gpus 8 --system %s", machines[_i].preset);
    g_autoptr(json_t) imported =
        shell_json(RUN "--gpus 8 --system topo.txt --gpu-model %s", machines[_i].model);
    ck_assert_double_eq(json_number_at(imported, "time_ns"), json_number_at(preset, "time_ns"));
    ck_assert(json_equal(json_at(imported, "migration"), json_at(preset, "migration")));
    ck_assert_uint_eq(json_array_size(json_at(imported, "links")),
                      json_array_size(json_at(preset, "links")));
    assert_contains(json_text_at(imported, "warnings.0"), "topo.txt gives the wiring of 8 GPUs");
}
END_TEST

#define GPU(bus, inside)                                                                           \
    "<pci busid='" bus "' class='0x030200' link_speed='16.0 GT/s PCIe' link_width='16'>" inside    \
    "</pci>"
#define BRIDGE(speed, inside) "<pci class='0x060400' " speed ">" inside "</pci>"
#define A100(link) "<gpu sm='80'><nvlink " link "/></gpu>"
#define SYSTEM(inside) "<system version='1'>\n<cpu numaid='0'>" inside "</cpu>\n</system>\n"
#define TO_SWITCH "target='f' count='6' tclass='0x068000'"

/* A file, its options, and what the configuration and the warnings must hold. */
static const char *const files[][6] = {
    {"\xef\xbb\xbf$ nvidia-smi topo -m\r\n  GPU0 GPU1 GPU2 GPU3 GPU4\r\nGPU0 X PIX "
     "PXB PHB SYS\r\nGPU1 PIX X PXB PHB SYS\r\n"
     "GPU2 PXB PXB X PHB SYS\r\n\r\nGPU3 PHB PHB PHB X SYS\r\nGPU4 SYS SYS SYS SYS "
     "X",
     "--gpu-model t4",
     "\"gpu0-plx1, gpu1-plx1, gpu2-plx0, gpu3-cpu0, gpu4-cpu1, plx0-cpu0, "
     "plx1-plx0\"",
     "\"link.socket.connect\": \"cpu0-cpu1\"", "\"gpu.sms\": 40", "do not map each other"},
    {"GPU0 GPU1 GPU2\nGPU0 X NV6 NV6\nGPU1 NV6 X NV6\nGPU2 NV6 NV6 X\n", "",
     "\"gpu0-gpu1 x6, gpu0-gpu2 x6, gpu1-gpu2 x6\"",
     "that they are h100 (--gpu-model names another)", "share no PCIe switch",
     "\"link.nvlink.latency\": \"320ns\""},
    {"GPU0 GPU1 GPU2\nGPU0 X NV6 NV6\nGPU1 NV6 X NV6\nGPU2 NV6 NV6 X\n", "--gpu-model v100",
     "\"gpu0-nvswitch x6, gpu1-nvswitch x6, gpu2-nvswitch x6\"",
     "an NVSwitch, since every pair shows NV6"},
    {"GPU0 GPU1\nGPU0 X NV18\nGPU1 NV18 X\n", "-c model.ini", "a GPU has 18 here, and 12 in a100"},
    {"GPU0 GPU1 CPU Affinity\nGPU0 X NV3 0-7\nGPU1 NV3 X 0-7\n", "--gpu-model ac922",
     "\"gpu0-cpu0 x3, gpu1-cpu0 x3\""},
    {"<?xml version='1.0'?>\n" SYSTEM(GPU(
         "0000:C1:00.0",
         A100("target='0000:0a:00.0' count='4' "
              "tclass='0x030200'")) "</cpu><cpu>" BRIDGE("link_speed='8 GT/s' link_width='8'",
                                                         GPU("0000:0A:00.0",
                                                             A100("target='0000:ff:00.0' count='4' "
                                                                  "tclass='0x030200'")))),
     "", "\"link.nvlink.connect\": \"gpu0-gpu1 x4\"",
     "\"link.pcie-7875MBps.connect\": \"gpu0-cpu0\"", "\"link.pcie.connect\": \"gpu1-cpu1\"",
     "\"system.gpu_model\": \"a100\""},
    {SYSTEM(BRIDGE("link_speed='2.5 GT/s' link_width='1'",
                   GPU("1", "<gpu sm='80'><nvlink " TO_SWITCH "/><nvlink " TO_SWITCH "/></gpu>")
                       GPU("2", A100(TO_SWITCH)))),
     "", "\"gpu0-nvswitch x12, gpu1-nvswitch x6\"", "\"gpu0-plx0, gpu1-plx0, plx0-cpu0\"",
     "a virtual machine's"},
    {SYSTEM(GPU("1", "") GPU("2", "")), "--gpu-model h100",
     "\"gpu0-nvswitch x18, gpu1-nvswitch x18\"", "leaves NVLinks for NCCL to find",
     "\"link.pcie-31500MBps.read_gap\": \"7ns\""},
    {SYSTEM(GPU("1", "<gpu sm='90'><c2c bw='44712' count='10'/></gpu>")), "",
     "\"link.c2c.connect\": \"gpu0-cpu0 x1\""},
};

START_TEST(a_file_gives_its_links_and_says_what_was_assumed)
{
    write_file("topo", files[_i][0]);
    write_file("model.ini", "[system]\ngpu_model = a100\n");
    g_autofree char *result = shell_output(RUN "--system topo %s", files[_i][1]);
    for (int part = 2; part < 6 && files[_i][part]; part++)
        ck_assert_msg(strstr(result, files[_i][part]), "it lacks %s", files[_i][part]);
}
END_TEST

#define PAIR "GPU0 GPU1\nGPU0 X NV2\nGPU1 NV2 X\n"

static const char *const refusals[][3] = {
    {"GPU0 GPU1\nGPU0 X NV2\n", "", "topo:2: the file ends after 1 of its 2 GPUs"},
    {"GPU0 X NV2\nGPU1 NV2 X\n", "", "topo:1: the heading"},
    {"GPU0 GPU1\nGPU0 X NV2\nGPU1 NV1 X\n", "", "topo:3: this row and that of GPU0 disagree"},
    {"GPU0 GPU1\nGPU0 X OK\n", "", "topo:2: 'OK' is none of"},
    {"GPU0 GPU1\nGPU0 X\n", "", "topo:2: the row has 1 cells"},
    {PAIR, "--gpu-model t4", "topo: it has NVLinks, and t4 has none"},
    {PAIR, "--gpu-model k80", "unknown GPU 'k80'; expected a100, "},
    {PAIR, "--gpus 3", "the system has 2 GPUs"},
    {"<topology>\n</topology>\n", "", "topo:1: NCCL's topology starts with <system>"},
    {"<system>\n<cpu>\n", "", "topo:2: "},
    {SYSTEM(""), "", "topo: it lists no GPU"},
    {"<system><cpu host_hash='1'/>\n<cpu host_hash='2'/></system>", "",
     "topo:2: this <cpu> is of a second host"},
    {SYSTEM(GPU("1", "<gpu><c2c/></gpu>")), "--gpu-model h100", "--gpu-model gh200"},
    {"", "", "topo: this describes no machine"},
    {"[preset]\ninclude = nvidia-uvm\n", "", "a policy goes to --policy"},
};

START_TEST(a_bad_file_is_refused_at_its_line)
{
    write_file("topo", refusals[_i][0]);
    assert_prints(2, refusals[_i][2], RUN "--system topo %s", refusals[_i][1]);
}
END_TEST

static const char *const commands[] = {"run tiny.txt",
                                       "analyze tiny.txt",
                                       "predict tiny.txt",
                                       "advise tiny.txt",
                                       "mix tiny.txt tiny.txt",
                                       "tune tiny.txt --param cost.wake=1us,2us --budget 2",
                                       "sweep s.ini -o s",
                                       "validate --measurements m.csv",
                                       "calibrate m.csv --fit cost.wake -o mine.ini"};

START_TEST(every_command_takes_it_and_says_what_was_assumed)
{
    start_afresh();
    write_file("topo", PAIR);
    write_file("s.ini", "[sweep]\ntrace = tiny.txt\n");
    write_file("m.csv", "measured,unit,trace,result,limit\n90,us,tiny.txt,job_time_ns,none\n");
    assert_prints(0, "Assumed: the host and driver that go with p100",
                  "umsim %s --system topo --gpu-model p100", commands[_i]);
}
END_TEST

START_TEST(a_sweep_varies_the_gpu)
{
    start_afresh();
    write_file("topo", PAIR);
    write_file("s.ini",
               "[sweep]\ntrace = tiny.txt\nsystem = topo\n[system]\ngpu_model = p100, a100\n");
    assert_output("108\n56\n", "umsim sweep s.ini -o s > /dev/null && cat s/runs/*.json | grep -o "
                               "'\"gpu.sms\": *[0-9]*' | tr -dc '0-9\\n' | sort");
    assert_prints(0, "since the system describes its own GPUs",
                  "umsim run tiny.txt --system t4 --gpu-model a100");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_matrix_of_a_known_machine_replays_as_its_preset, 0,
                        G_N_ELEMENTS(machines));
    tcase_add_loop_test(tests, a_file_gives_its_links_and_says_what_was_assumed, 0,
                        G_N_ELEMENTS(files));
    tcase_add_loop_test(tests, a_bad_file_is_refused_at_its_line, 0, G_N_ELEMENTS(refusals));
    tcase_add_loop_test(tests, every_command_takes_it_and_says_what_was_assumed, 0,
                        G_N_ELEMENTS(commands));
    tcase_add_test(tests, a_sweep_varies_the_gpu);
}
