/* What a profile table does not say: which column is which, what its machines are, and how much
 * work its kernels do at each size. docs/prediction.md describes the file. */
#pragma once

#include "models/analytic/kernel/bsp.h"
#include "sim/config/setting.h"

typedef enum { ROLE_MACHINE, ROLE_KERNEL, ROLE_TIME, ROLE_SIZE, ROLE_IGNORED, ROLES } ColumnRole;
extern const char *const column_role_names[];

typedef struct {
    GStrv columns[ROLES]; /* the names that may have each role */
    json_t *machines;     /* by name, an object of numbers */
    json_t *kernels;      /* by name, an object of polynomials */
} TableFacts;

/* `name` is a preset or a file; null gives the usual names of columns, and no more. */
bool table_facts_read(TableFacts *facts, const char *name, GError **error);
void table_facts_clear(TableFacts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TableFacts, table_facts_clear)

/* False if the facts do not describe the kernel. */
bool table_facts_work(const TableFacts *facts, const char *kernel, double size, BspWork *work);

/* The whole text must be a finite number that is not negative. */
bool parse_magnitude(const char *text, double *value);
