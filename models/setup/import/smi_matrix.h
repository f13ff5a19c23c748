/* The matrix that `nvidia-smi topo -m` prints. */
#pragma once

#include "models/setup/import/wiring.h"
#include "sim/io/line_reader.h"

bool starts_like_smi_matrix(const char *head);

/* Text before and after the matrix is passed over. Errors are located. */
bool smi_matrix_read(LineReader *lines, Wiring *wiring, GError **error);
