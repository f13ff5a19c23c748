#include "capture/record/gpu.h"

#include <dlfcn.h>

/* CUdevice_attribute in cuda.h. */
enum { ATTRIBUTE_CLOCK_KHZ = 13, ATTRIBUTE_SMS = 16 };

static struct {
    int (*init)(unsigned flags);
    int (*error_text)(int error, const char **text);
    int (*version)(int *version);
    int (*name)(char *name, int size, int device);
    int (*attribute)(int *value, int attribute, int device);
} driver;

static bool load(void *library, void *function, const char *name)
{
    return (*(void **)function = dlsym(library, name)) != NULL;
}

bool gpu_check(GError **error)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library || !load(library, &driver.init, "cuInit") ||
        !load(library, &driver.error_text, "cuGetErrorString") ||
        !load(library, &driver.version, "cuDriverGetVersion") ||
        !load(library, &driver.name, "cuDeviceGetName") ||
        !load(library, &driver.attribute, "cuDeviceGetAttribute"))
        return fail_run(error, "capture needs an NVIDIA GPU and its driver: %s", dlerror());
    int result = driver.init(0);
    const char *cause = NULL;
    if (result)
        driver.error_text(result, &cause);
    return !result || fail_run(error, "capture needs an NVIDIA GPU, but the driver says: %s",
                               cause ? cause : "unknown error");
}

static void set_number(Trace *trace, const char *key, int value)
{
    g_autofree char *text = g_strdup_printf("%d", value);
    if (value > 0)
        trace_set_meta(trace, key, text);
}

void gpu_describe(Trace *trace, int device)
{
    char name[256] = "unknown";
    int sms = 0, clock_khz = 0, version = 0;
    driver.name(name, sizeof name, device);
    driver.attribute(&sms, ATTRIBUTE_SMS, device);
    driver.attribute(&clock_khz, ATTRIBUTE_CLOCK_KHZ, device);
    driver.version(&version);
    g_autofree char *cuda = g_strdup_printf("CUDA %d.%d", version / 1000, version % 1000 / 10);
    trace_set_meta(trace, "gpu", name);
    set_number(trace, "sms", sms);
    set_number(trace, "clock_mhz", clock_khz / 1000);
    trace_set_meta(trace, "driver", cuda);
}

void gpu_describe_emulated(Trace *trace, const Emulation *emulation)
{
    trace_set_meta(trace, "gpu", "emulated");
    trace_set_meta(trace, "system", emulation->system);
    set_number(trace, "sms", (int)emulation->sms);
    set_number(trace, "clock_mhz", (int)emulation->clock_khz / 1000);
}
