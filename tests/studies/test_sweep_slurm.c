/* `sweep --slurm` against a one-node Slurm of the test's own, on the loopback address. */
#include "tests/support/studies.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DAEMONS = 2, START_ATTEMPTS = 100, ATTEMPT_US = 200000 };

static GPid daemons[DAEMONS];

static void find_free_ports(unsigned ports[DAEMONS])
{
    int sockets[DAEMONS];
    for (int i = 0; i < DAEMONS; i++) {
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        sockets[i] = socket(AF_INET, SOCK_STREAM, 0);
        bool found = bind(sockets[i], (struct sockaddr *)&address, size) == 0 &&
                     getsockname(sockets[i], (struct sockaddr *)&address, &size) == 0;
        ports[i] = found ? ntohs(address.sin_port) : 0;
    }
    for (int i = 0; i < DAEMONS; i++)
        close(sockets[i]);
}

static bool write_configuration(void)
{
    unsigned ports[DAEMONS];
    find_free_ports(ports);
    g_autofree char *folder = scratch_path("cluster"), *path = scratch_path("cluster/slurm.conf");
    g_autofree char *host = g_strndup(g_get_host_name(), strcspn(g_get_host_name(), "."));
    const char *user = g_get_user_name();
    g_autofree char *text = g_strdup_printf(
        "ClusterName=test\nSlurmctldHost=%s(127.0.0.1)\nSlurmctldPort=%u\nSlurmdPort=%u\n"
        "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\nSlurmUser=%s\nSlurmdUser=%s\n"
        "AuthType=auth/none\nCredType=cred/none\nMailProg=/bin/true\n"
        "ProctrackType=proctrack/pgid\nTaskPlugin=task/none\nMpiDefault=none\n"
        "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\n"
        "SchedulerParameters=batch_sched_delay=0,sched_interval=1\n"
        "SlurmdParameters=config_overrides\nMaxArraySize=3\n"
        "StateSaveLocation=%s\nSlurmdSpoolDir=%s\nSlurmctldPidFile=%s/c.pid\nSlurmdPidFile=%s/"
        "d.pid\n"
        "NodeName=%s NodeAddr=127.0.0.1 CPUs=6\nPartitionName=all Nodes=ALL Default=YES\n",
        host, ports[0], ports[1], user, user, folder, folder, folder, folder, host);
    return g_setenv("SLURM_CONF", path, true) && g_mkdir_with_parents(folder, 0700) == 0 &&
           g_file_set_contents(path, text, -1, NULL);
}

static void end_with_parent(void *unused G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void stop_cluster(void)
{
    for (int i = DAEMONS; i-- > 0;)
        if (daemons[i] && kill(daemons[i], SIGTERM) == 0)
            waitpid(daemons[i], NULL, 0);
}

static bool start_cluster(void)
{
    static char *const names[DAEMONS] = {"slurmctld", "slurmd"};
    g_autofree char *path = g_strconcat(g_getenv("PATH"), ":/usr/sbin", NULL);
    bool started = g_setenv("PATH", path, true) && write_configuration();
    for (int i = 0; started && i < DAEMONS; i++)
        started = g_spawn_async(NULL, (char *[]){names[i], "-D", NULL}, NULL,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                    G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                                end_with_parent, NULL, &daemons[i], NULL);
    for (int attempt = 0; started && attempt < START_ATTEMPTS; attempt++) {
        g_usleep(ATTEMPT_US);
        g_autofree char *state = NULL, *complaint = NULL;
        for (int i = 0; i < DAEMONS; i++)
            daemons[i] = waitpid(daemons[i], NULL, WNOHANG) == 0 ? daemons[i] : 0;
        started = daemons[0] && daemons[1] &&
                  g_spawn_command_line_sync("sinfo -h -o %T", &state, &complaint, NULL, NULL);
        if (started && g_str_equal(state, "idle\n"))
            return true;
    }
    stop_cluster();
    return false;
}

/* Six runs on a cluster whose arrays have three tasks, in a folder whose name a shell would run. */
START_TEST(a_job_array_gives_the_table_of_a_serial_sweep)
{
    write_file("tiny.txt", TINY_TRACE);
    write_file("s.ini", "[sweep]\ntrace = tiny.txt\npolicy = nvidia-uvm, ideal\ngpus = 1..3\n");
    g_setenv("OUT", "o '$(touch injected)' %j", true);
    const char *submit = "umsim sweep s.ini -o \"$OUT\" --set host.page_size=64KiB --slurm "
                         "--sbatch '--comment=\"two words\" --cpus-per-task=2'";
    assert_prints(0, "6 simulated", "%s", submit);
    assert_succeeds("umsim sweep s.ini -o serial --set host.page_size=64KiB -j 1 && "
                    "cmp serial/results.csv \"$OUT/results.csv\"");
    assert_output("two words\ntwo words\ntwo words\n", "squeue -h -t all -o %%k");
    assert_output("", "find . -name injected");

    assert_prints(0, "1 simulated, 5 reused",
                  "rm \"$OUT/runs/$(ls \"$OUT/runs\" | head -n 1)\"; %s", submit);
    assert_prints(0, "0 simulated, 6 reused", "%s", submit);
    assert_output("4\n", "squeue -h -t all | wc -l");
    assert_succeeds("cmp serial/results.csv \"$OUT/results.csv\"");
    assert_prints(3, "sbatch did not accept the job",
                  "umsim sweep s.ini -o refused --slurm --sbatch --partition=absent");
    assert_prints(3, "'scontrol -M other show config' failed",
                  "umsim sweep s.ini -o refused --slurm --sbatch '--time=1 --clusters=other'");
}
END_TEST

void add_tests(TCase *tests)
{
    if (!start_cluster()) {
        puts("SKIPPED, since slurmctld and slurmd are absent or cannot start here: sweep --slurm");
        return;
    }
    tcase_add_unchecked_fixture(tests, NULL, stop_cluster);
    tcase_add_test(tests, a_job_array_gives_the_table_of_a_serial_sweep);
}
