#include "traces/import/other_tools.h"

#include <string.h>

#define FAULT_LINE "(?m)(^|;|\\] |kernel: )[ \t]*f,(0x)?[0-9a-f]+,[0-9]+,"
#define NO_ACCESSES                                                                                \
    ", which does not hold the addresses that warps access; 'umsim capture' records them"

enum { BINARY_KINDS = 4 };

/* How each starts, and what to say of it. The binary ones come first. */
static const char *const kinds[][2] = {
    {"^SQLite format 3\\x00(?s).*(CUPTI_ACTIVITY_KIND|TARGET_INFO_|ANALYSIS_DETAILS)",
     "an SQLite database from nvprof or Nsight Systems" NO_ACCESSES},
    {"^NVIDIA Tegra Profiler Report", "an Nsight Systems report" NO_ACCESSES},
    {"^NVR\\x00", "an Nsight Compute report" NO_ACCESSES},
    /* A protocol buffer after its length, which starts with a version or the schema's name. */
    {"(?s)^[\\x80-\\xff]?.(\\x0a[\\x05-\\x1f]\\d+\\.\\d+\\.\\d|\\x12.\\x0a\\x06schema)(?=.*[\\x00-"
     "\\x08])",
     "a Chakra execution trace (.et), a graph of operators" NO_ACCESSES},
    {"(?m)^\"?(Start\"?,\"?Duration\"?,|Type\"?,\"?Time\\(%\\))|^==\\d+== (NVPROF|Profiling)",
     "output of nvprof" NO_ACCESSES},
    {"(?m)^\\s*\"?(Start \\(\\w+\\)\"?[, ]+\"?Duration|Time \\(%\\)\"?[, ]+\"?Total Time)",
     "a table from 'nsys stats'" NO_ACCESSES},
    {"(?m)^==PROF==|^\"ID\",\"Process ID\",", "output of Nsight Compute" NO_ACCESSES},
    {"^\\s*\\{\\s*\"schema\"\\s*:\\s*\"[^\"]*chakra|^\\s*\\{\\s*\"schema\"[^[]*\"nodes\"",
     "a PyTorch execution trace for Chakra, a graph of operators" NO_ACCESSES},

    {"^\\s*\\{(?s).*\"traceEvents\"", "a profiler's timeline in Chrome's format" NO_ACCESSES},
    {FAULT_LINE, "a driver's fault log, which has only the accesses that missed, and so cannot be "
                 "replayed; 'umsim analyze' reads it"},
    {"^%%MatrixMarket|(?m)^# FromNodeId|^p sp \\d",
     "a graph or a matrix; a generator walks it, as in gen:bfs,matrix=FILE"},
};

static bool head_matches(const char *pattern, const char *head, size_t size)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
    size_t mark = g_str_has_prefix(head, "\ufeff") ? strlen("\ufeff") : 0;
    return g_regex_match_full(regex, head + mark, (gssize)(size - mark), 0, 0, NULL, NULL);
}

bool starts_like_fault_log(const char *head)
{
    return !strstr(head, "umtrace") && head_matches(FAULT_LINE, head, strlen(head));
}

bool refuse_other_tools_file(LineReader *lines, GError **error)
{
    size_t size = 0;
    const char *head = line_reader_peek(lines, &size, error);
    for (size_t i = 0; head && !strstr(head, "umtrace") && i < G_N_ELEMENTS(kinds); i++)
        if (head_matches(kinds[i][0], head, i < BINARY_KINDS ? size : strlen(head)))
            return fail_input(error, "%s: this is %s", line_reader_name(lines), kinds[i][1]);
    return head != NULL;
}
