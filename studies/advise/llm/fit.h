/* What of a model fits in one machine's memories. */
#pragma once

#include "models/replay/replay.h"
#include "studies/advise/llm/methods.h"
#include "studies/search/fidelity_plan.h"
#include "traces/workloads/learning/llm/llm.h"

/* A model on a machine. */
typedef struct {
    const char *specification;
    LlmOutline outline;
    const Config *config;
    ReplayOptions options;
    uint64_t gpu_bytes;  /* of the smallest GPU */
    uint64_t host_bytes; /* of all sockets, or UINT64_MAX */
    uint64_t host_page_bytes, ats_reach_bytes;
    bool is_coherent, has_access_counters;
    Fidelity fidelity;
} Serving;

/* Fills in the sizes, and refuses options that contradict the generator's. */
bool serving_survey(Serving *serving, GError **error);

typedef struct {
    uint64_t gpu_layers; /* of the whole model; 0 if the method is paged */
    bool cache_is_on_host;
    uint64_t host_bytes;
    const char *problem; /* why the method cannot run, or null */
} Fit;

/* On the fullest GPU. */
uint64_t needed_bytes(const GpuNeeds *needs);

bool serving_fits(const Serving *serving);
Fit serving_fit(const Serving *serving, Method method);

/* The parameters of gen:llm that say where the weights and the rest lie, but for device_layers. */
char *fit_parameters(const Fit *fit, Method method);
