#include "cli/command.h"
#include "cli/out_of_memory.h"
#include "sim/io/output_file.h"
#include "sim/io/signals.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const Command *const commands[] = {
    &run_command,      &mix_command,       &trace_info_command, &trace_convert_command,
    &capture_command,  &sweep_command,     &compare_command,    &report_command,
    &tune_command,     &analyze_command,   &advise_command,     &predict_command,
    &validate_command, &calibrate_command, &list_command,
};

static void print_usage(FILE *stream)
{
    fputs("umsim replays GPU memory traces on modelled multi-GPU machines with unified memory.\n\n"
          "Usage: umsim COMMAND [ARGUMENTS]\n\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *usage = g_strconcat(commands[i]->name, " ", commands[i]->arguments, NULL);
        fprintf(stream, "  %-32s %s\n", usage, commands[i]->summary);
    }
    fputs("\n'umsim COMMAND --help' lists a command's options, and 'umsim --version' prints the "
          "version.\n"
          "Try: umsim run gen:triad,bytes=64MiB --gpus 4 --policy nvidia-uvm,first-touch,ideal\n",
          stream);
}

static int dispatch(int argc, char **argv, GError **error)
{
    if (argc < 2) {
        print_usage(stderr);
        return SIM_ERROR_INPUT;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return STATUS_DONE;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("umsim " UMSIM_VERSION);
        return STATUS_DONE;
    }
    const char *names[G_N_ELEMENTS(commands) + 1] = {0};
    int words = !strcmp(argv[1], "trace") && argc > 2 ? 2 : 1;
    g_autofree char *typed = g_strjoin(" ", argv[1], words == 2 ? argv[2] : NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        names[i] = commands[i]->name;
        if (!strcmp(typed, names[i]))
            return commands[i]->run(argc - words, argv + words, error);
    }
    return fail_unknown(error, "command", typed, names);
}

static void stop(int signal_number)
{
    output_files_abandon();
    raise(signal_number);
}

static void handle_signals(void)
{
    /* A write to a closed pipe or past a size limit then fails like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signals_catch_endings((struct sigaction){.sa_handler = stop, .sa_flags = (int)SA_RESETHAND});
}

int main(int argc, char **argv)
{
    handle_signals();
    handle_out_of_memory();
    g_autoptr(GError) error = NULL;
    int status = dispatch(argc, argv, &error);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail_run(&error, "cannot write to standard output: %s", g_strerror(errno));
    if (!error)
        return status;
    /* A reader such as `head` has seen enough, which needs no remark. */
    if (!ferror(stdout) || !g_str_has_suffix(error->message, g_strerror(EPIPE)))
        fprintf(stderr, "%s\n", error->message);
    return error->domain == SIM_ERROR ? error->code : SIM_ERROR_INPUT;
}
