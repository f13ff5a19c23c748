/* How a machine is wired, as another tool's file tells it. It says nothing of what the GPUs are
 * like. */
#pragma once

#include "traces/trace.h"

/* A GPU or a PCIe switch, and its link towards the CPU. */
typedef struct {
    int parent;         /* a switch, or NO_SWITCH for the socket itself */
    unsigned socket;    /* any number, the same for all that hang on one */
    uint64_t bandwidth; /* in bytes per second; 0 if the file does not say */
} PcieNode;

enum { NO_SWITCH = -1 };

typedef struct {
    unsigned gpu_count;
    PcieNode gpus[TRACE_MOST_GPUS];
    GArray *switches; /* of PcieNode, parents first */
    unsigned nvlinks[TRACE_MOST_GPUS][TRACE_MOST_GPUS];
    unsigned nvlinks_to_switch[TRACE_MOST_GPUS];
    unsigned compute_capability; /* 80 for 8.0; 0 if the file does not say */
    bool has_link_to_cpu;        /* NVLink or C2C, in place of PCIe */
    /* What the format leaves open. */
    bool may_hide_nvswitch, hides_pcie_switches, omits_nvlinks, has_virtual_pcie_links;
} Wiring;

Wiring *wiring_new(void);
void wiring_free(Wiring *wiring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wiring, wiring_free)

/* Returns its number. */
int wiring_add_switch(Wiring *wiring, PcieNode node);

PcieNode *wiring_switch(const Wiring *wiring, int number);

/* Removes the switches that do not make several GPUs share a link, and numbers the sockets in the
 * order of their GPUs. Returns how many sockets there are. */
unsigned wiring_simplify(Wiring *wiring);

/* The links on the longest way from a GPU to its socket. */
unsigned wiring_depth(const Wiring *wiring);
