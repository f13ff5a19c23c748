/* The topology that NCCL dumps to NCCL_TOPO_DUMP_FILE, or reads from NCCL_TOPO_FILE. */
#pragma once

#include "models/setup/import/wiring.h"
#include "sim/io/line_reader.h"

bool starts_like_xml(const char *head);

/* GPUs are numbered in the order of their bus addresses, as nvidia-smi numbers them. Errors are
 * located. */
bool nccl_xml_read(LineReader *lines, Wiring *wiring, GError **error);
