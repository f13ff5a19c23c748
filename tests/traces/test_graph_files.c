/* Matrix Market, METIS, DIMACS and edge-list files, plain and in archives. */
#include "tests/support/studies.h"
#include "traces/workloads/graph_files/graph_file.h"

#define BANNER "%%MatrixMarket matrix coordinate "
#define PATH_OF_THREE "0>1 1>0 1>2 2>1 "

/* The edges, and then the warnings. */
static char *describe(const char *name, GraphFormat format)
{
    g_autofree char *path = scratch_path(name);
    g_autoptr(Trace) owner = trace_new("owner", "none");
    g_autoptr(GError) error = NULL;
    Graph graph;
    graph_file_read(owner, path, format, &graph, &error);
    assert_no_error(error);
    GString *text = g_string_new(NULL);
    for (uint64_t i = 0; i < graph.edges; i++)
        g_string_append_printf(text, "%" PRIu64 ">%u ", graph.entries[i] >> 32,
                               (uint32_t)graph.entries[i]);
    for (guint i = 0; i < owner->warnings->len; i++)
        g_string_append_printf(text, "|%s", (char *)owner->warnings->pdata[i]);
    return g_string_free(text, FALSE);
}

/* A name, its content, its edges, and a part of its warning if it earns one. */
static const char *const files[][4] = {
    {"m.mtx", BANNER "real general\n% note\n2 3 3\n2 1 1.5\n1 3 -2e3\n1 1 .5\n", "0>0 0>2 1>0 "},
    {"m.mtx", BANNER "pattern symmetric\n3 3 2\n3 1\n2 2\n", "0>2 1>1 2>0 "},
    {"m.mtx", BANNER "integer skew-symmetric\n2 2 1\n2 1 -4\n", "0>1 1>0 "},
    {"m.mtx", BANNER "complex hermitian\n2 2 2\n1 1 1 0\n2 1 0.5 1.0D+00\n", "0>0 0>1 1>0 "},
    {"m.mtx", BANNER "pattern general\n2 2 3\n1 2\n2 1\n1 2\n", "0>1 1>0 ", "drops 1 of its 3"},
    {"m.mtx",
     "\xef\xbb\xbf%%matrixmarket MATRIX Coordinate Real General \r\n\r\n %x\r\n\t2  2\t2\r\n 1 2 1 "
     "\r\n\r\n2 2 1",
     "0>1 1>1 "},

    {"m.txt", "%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n2 1\n1 2\n", "0>1 1>0 ",
     "drops 1 of its 2"},
    {"m.mtx", "% note\n3 3 2\n1 2 0.5\n3 1 2\n", "0>1 2>0 ", "no %%MatrixMarket banner"},
    {"m.txt", "3 3 2\n1 2\n3 1\n", "0>1 2>0 ", "read as a Matrix Market file"},
    {"g.txt", "# Directed graph: g\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n2\t0\n0\t1\n",
     "0>1 2>0 "},
    {"g.txt", "# Undirected graph: g\n0 1\n1 2\n", PATH_OF_THREE},
    {"out.g", "% sym unweighted\n1 2\n", "1>2 2>1 "},
    {"g.csv", "\xef\xbb\xbfsource,target,weight\r\n0,1,0.5\r\n\r\n1,2,7", "0>1 1>2 "},
    {"g.txt", "0\u00a01 # first\n1 2\n", "0>1 1>2 "},
    {"g.txt", "# Nodes: 3 Edges: 3\n0 1\n1 2\n", "0>1 1>2 ", "may be cut short"},
    {"g.txt", "0 1000\n", "0>1000 ", "most of them have no edge"},
    /* As a METIS graph this would be a triangle. */
    {"g.el", "3 3\n2 3\n1 3\n1 2\n", "1>2 1>3 2>3 3>3 "},
    {"g", "c note\np sp 3 2\na 1 2 7\na 3 1 9\n", "0>1 2>0 "},
    {"g.col", "p edge 3 2\nn 1 5\ne 1 2\ne 3 2\n", PATH_OF_THREE},
    {"g.graph", "% note\n3 2\n2\n1 3\n2\n", PATH_OF_THREE},
    {"g.txt", "3 2\n2\n1 3\n2\n", PATH_OF_THREE, "read as a METIS graph"},
    {"g.graph", "4 1\n3\n\n1\n", "0>2 2>0 "},
    {"g.graph", "3 2 1\n2 9\n1 9 3 8\n2 8\n", PATH_OF_THREE},
    {"g.graph", "3 2 011 2\n7 7 2 9\n7 7 1 9 3 8\n7 7 2 8\n", PATH_OF_THREE},
    {"g.graph", "3 2 100\n3 2\n9 1 3\n1 2\n", PATH_OF_THREE},
    {"g.graph", "3 2 1\n2 9\n3 8\n\n", "0>1 1>2 "},
    {"g.txt", "0.0e+00 1.0e+01\n1.0 2.0\n3 4\n", "0>10 1>2 3>4 "},
    {"g.graph", "3 3 100\n2 3\n\n1\n", "0>1 0>2 2>0 "},
};

START_TEST(each_kind_of_file_gives_its_edges)
{
    write_file(files[_i][0], files[_i][1]);
    g_autofree char *text = describe(files[_i][0], GRAPH_AUTO);
    if (files[_i][3]) {
        assert_contains(text, files[_i][3]);
        *strchr(text, '|') = '\0';
    }
    ck_assert_str_eq(text, files[_i][2]);
}
END_TEST

START_TEST(a_named_format_wins)
{
    write_file("g.mtx", "3 3 2\n1 2 5\n3 1 5\n");
    g_autofree char *text = describe("g.mtx", GRAPH_EDGE_LIST);
    ck_assert_str_eq(text, "1>2 3>1 3>3 ");
    assert_prints(2, "matrix= must name", "umsim run gen:bfs,format=metis");
}
END_TEST

static const char *const bad_files[][3] = {
    {"m.mtx", "", "m.mtx: the file ends before its size line"},
    {"m.mtx", "1 2\n", "m.mtx:1: expected the size line: ROWS COLUMNS ENTRIES; for an edge list"},
    {"m.mtx", "%%MatrixMarket matrix array real general\n", "m.mtx:1: only the sparse format"},
    {"m.mtx", BANNER "reel general\n", "m.mtx:1: unknown field 'reel'; did you mean 'real'?"},
    {"m.mtx", BANNER "real upper\n", "m.mtx:1: unknown symmetry 'upper'"},
    {"m.mtx", BANNER "real general\n2 2\n", "m.mtx:2: expected the size line"},
    {"m.mtx", BANNER "real general\n9999999999 2 1\n", "m.mtx:2: the number of rows must be"},
    {"m.mtx", BANNER "real general\n2 2 99999999999\n", "m.mtx:2: the number of entries must be"},
    {"m.mtx", BANNER "real symmetric\n2 3 1\n", "m.mtx:2: a symmetric matrix must be square"},
    {"m.mtx", BANNER "real general\n2 2 1\n0 1 1\n",
     "m.mtx:3: the row must be a whole number from 1 to 2, not '0'"},
    {"m.mtx", BANNER "real general\n2 2 1\n1 -1 1\n", "m.mtx:3: the column must be"},
    {"m.mtx", BANNER "real general\n2 2 1\n1 1\n", "m.mtx:3: expected ROW COLUMN VALUE"},
    {"m.mtx", BANNER "complex general\n2 2 1\n1 1 1\n",
     "m.mtx:3: expected ROW COLUMN REAL IMAGINARY"},
    {"m.mtx", BANNER "real general\n2 2 1\n1 1 x\n", "m.mtx:3: the value 'x' is not a number"},
    {"m.mtx", BANNER "pattern general\n2 2 1\n1 1\n2 2\n", "m.mtx:4: more entries than the 1"},
    {"m.mtx", BANNER "pattern general\n2 2 3\n1 1\n",
     "m.mtx:3: the file ends after 1 of its 3 entries"},
    {"m.mtx", BANNER "pattern general\n2 3 1\n1 1\n", "a graph needs a square matrix, not 2 x 3"},

    {"m.mtx", "3 3 3\n1 2\n", "m.mtx:2: the file ends after 1 of its 3 entries"},
    {"g.txt", "# nothing\n", "g.txt:1: the file holds no edges"},
    {"g.txt", "0 1\n2\n", "g.txt:2: expected an edge"},
    {"g.txt", "5 5 9\n1 2\n", "g.txt:2: this line has 2 fields, and the first edge had 3"},
    {"g.txt", "0 1\n1 -2\n", "g.txt:2: a vertex must be a whole number"},
    {"g.txt", "0 1.5\n", "g.txt:1: a vertex must be a whole number"},
    {"g.gr", "a 1 2 3\n", "g.gr:1: the size line must come first"},
    {"g.gr", "p sp 2 2\na 1 2 3\n", "g.gr:2: the file ends after 1 of its 2"},
    {"g.gr", "p sp 2 2\na 1 2 3\ne 2 1\n", "g.gr:3: a graph has arcs (a) or edges (e)"},
    {"g.graph", "3 2\n2\n1 4\n", "g.graph:3: a neighbour must be a whole number from 1 to 3"},
    {"g.graph", "3 2\n2\n1 3\n", "g.graph:3: the file ends with 3 neighbours of 2 vertices"},
    {"g.graph", "2 1\n\n2\n1\n", "g.graph:4: more lines than the 2 vertices"},
    {"g.graph", "2 1 1\n2\n", "g.graph:2: a weight"},
};

START_TEST(a_bad_file_is_refused_at_its_line)
{
    g_autofree char *path = scratch_write(bad_files[_i][0], bad_files[_i][1]);
    g_autofree char *source = g_strconcat("gen:pagerank,matrix=", path, NULL);
    g_autofree char *message = refusal_of_trace(source);
    assert_contains(message, bad_files[_i][2]);
}
END_TEST

START_TEST(a_hub_may_have_a_line_of_megabytes)
{
    assert_succeeds(
        "{ echo 300001 300000; seq -s ' ' 2 300001; yes 1 | head -n 300000; } > star.graph");
    g_autofree char *text = describe("star.graph", GRAPH_AUTO);
    ck_assert(g_str_has_prefix(text, "0>1 0>2 ") && g_str_has_suffix(text, " 300000>0 "));
    assert_contains(text, " 0>300000 1>0 ");
}
END_TEST

START_TEST(an_archive_gives_its_main_matrix)
{
    assert_succeeds("mkdir -p web && cd web && echo notes > README.txt");
    write_file("web/web.mtx", BANNER "pattern general\n2 2 1\n1 2\n");
    write_file("web/web_b.mtx", "%%MatrixMarket matrix array real general\n");
    assert_succeeds("tar czf web.tar.gz web/web_b.mtx web/README.txt web/web.mtx");
    g_autofree char *text = describe("web.tar.gz", GRAPH_AUTO);
    ck_assert_str_eq(text, "0>1 ");
    assert_prints(2, "two.tar: it holds both web.mtx and web_b.mtx",
                  "tar cf two.tar -C web web.mtx web_b.mtx && umsim run gen:bfs,matrix=two.tar");
    assert_prints(2, "one.tar(web_b.mtx):1: only the sparse",
                  "tar cf one.tar -C web README.txt web_b.mtx && umsim run gen:bfs,matrix=one.tar");
    assert_prints(2, "cannot read",
                  "head -c 150 web.tar.gz > cut.tgz; umsim run gen:bfs,matrix=cut.tgz");
}
END_TEST

START_TEST(a_search_from_a_lone_vertex_is_warned_of)
{
    write_file("g.el", "1 2\n2 1\n");
    assert_prints(0, "no edge leaves vertex 0", "umsim run gen:bfs,matrix=g.el");
    assert_output("", "umsim run gen:bfs,matrix=g.el,source=1 2>&1 | grep warning.*edge || true");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_kind_of_file_gives_its_edges, 0, G_N_ELEMENTS(files));
    tcase_add_test(tests, a_named_format_wins);
    tcase_add_loop_test(tests, a_bad_file_is_refused_at_its_line, 0, G_N_ELEMENTS(bad_files));
    tcase_add_test(tests, a_hub_may_have_a_line_of_megabytes);
    tcase_add_test(tests, an_archive_gives_its_main_matrix);
    tcase_add_test(tests, a_search_from_a_lone_vertex_is_warned_of);
}
