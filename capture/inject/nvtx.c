#include "capture/inject/nvtx.h"

#include "capture/client/channel.h"
#include "capture/client/names.h"

#include <stdio.h>
#include <string.h>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

enum { MOST_DEPTH = 64 };

static _Thread_local char ranges[512];
static _Thread_local size_t lengths[MOST_DEPTH];
static _Thread_local int depth;

const char *nvtx_ranges(void)
{
    return ranges;
}

static int push(const char *name)
{
    size_t length = strlen(ranges);
    if (depth < MOST_DEPTH) {
        lengths[depth] = length;
        snprintf(ranges + length, sizeof ranges - length, "%s%s", length ? "/" : "",
                 name ? name : "?");
    }
    return depth++;
}

static int pop(void)
{
    if (!depth)
        return -1;
    if (--depth < MOST_DEPTH)
        ranges[lengths[depth]] = '\0';
    return depth;
}

/* A registered string's handle is a copy of it. */
static const char *text_of(uint32_t type, nvtxMessageValue_t message)
{
    return type == NVTX_MESSAGE_TYPE_REGISTERED ? (const char *)message.registered
           : type == NVTX_MESSAGE_TYPE_ASCII    ? message.ascii
                                                : "?";
}

static nvtxStringHandle_t register_string(nvtxDomainHandle_t domain, const char *text)
{
    (void)domain;
    return (nvtxStringHandle_t)strdup(text);
}

static int push_event(const nvtxEventAttributes_t *event)
{
    return push(text_of((uint32_t)event->messageType, event->message));
}

static int push_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    (void)domain;
    return push_event(event);
}

EXPORTED int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable core = NULL, domains = NULL;
    unsigned size = 0;
    if (!callbacks || !callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &core, &size) ||
        !callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &domains, &size))
        return 0;
    *core[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *core[NVTX_CBID_CORE_RangePushEx] = (NvtxFunctionPointer)push_event;
    *core[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    *domains[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push_in_domain;
    *domains[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
    *domains[NVTX_CBID_CORE2_DomainRegisterStringA] = (NvtxFunctionPointer)register_string;
    return 1;
}

/* CUDA 12 has no such extension. */
#if __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtMem.h>

#define ELEMENT(elements, bytes, index)                                                            \
    ((const void *)((const char *)(elements) + (index) * (bytes)))

/* A region's handle is its address, so both ways of referring to one are alike. */
static void register_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsRegisterBatch_t *batch)
{
    (void)domain;
    for (size_t i = 0; batch->regionType == NVTX_MEM_TYPE_VIRTUAL_ADDRESS && i < batch->regionCount;
         i++) {
        const nvtxMemVirtualRangeDesc_t *range =
            ELEMENT(batch->regionDescElements, batch->regionDescElementSize, i);
        send_allocation((Message){.range = {(uintptr_t)range->ptr, range->size, ORIGIN_REGION}},
                        nvtx_ranges());
        if (batch->regionHandleElementsOut)
            batch->regionHandleElementsOut[i] = (nvtxMemRegionHandle_t)(uintptr_t)range->ptr;
    }
}

static void unregister_regions(nvtxDomainHandle_t domain,
                               const nvtxMemRegionsUnregisterBatch_t *batch)
{
    (void)domain;
    for (size_t i = 0; i < batch->refCount; i++) {
        const nvtxMemRegionRef_t *region = ELEMENT(batch->refElements, batch->refElementSize, i);
        channel_send(
            (Message){.kind = MESSAGE_FREE, .range = {(uintptr_t)region->pointer, .bytes = 1}},
            NULL, 0);
    }
}

static void name_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsNameBatch_t *batch)
{
    (void)domain;
    for (size_t i = 0; i < batch->regionCount; i++) {
        const nvtxMemRegionNameDesc_t *named =
            ELEMENT(batch->regionElements, batch->regionElementSize, i);
        channel_send_texts((Message){.kind = MESSAGE_NAME,
                                     .range = {(uintptr_t)named->region.pointer, .bytes = 1}},
                           (const char *const[]){text_of(named->nameType, named->name), NULL});
    }
}

EXPORTED int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module);
int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module)
{
    if (module->moduleId != NVTX_EXT_MODULEID_MEM || module->compatId != NVTX_EXT_COMPATID_MEM)
        return 0;
    intptr_t *slots = module->segments->functionSlots;
    slots[NVTX3EXT_CBID_nvtxMemRegionsRegister] = (intptr_t)register_regions;
    slots[NVTX3EXT_CBID_nvtxMemRegionsUnregister] = (intptr_t)unregister_regions;
    slots[NVTX3EXT_CBID_nvtxMemRegionsName] = (intptr_t)name_regions;
    return 1;
}
#endif
