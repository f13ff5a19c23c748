#include "models/policy_runtime/plugin.h"

#include "sim/io/claimed_outputs.h"

#include <dlfcn.h>
#include <string.h>

/* A plug-in finds the umsim_* functions among the process's global symbols. A host such as Python's
 * ctypes opens libumsim with RTLD_LOCAL, so the library makes its own symbols global first. */
static void publish_own_symbols(void)
{
    static const char marker = 0;
    Dl_info self;
    void *handle = dladdr(&marker, &self)
                       ? dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL)
                       : NULL;
    if (handle)
        dlclose(handle);
}

const UmsimPolicy *const *plugin_open(const char *path, GError **error)
{
    if (!input_check_unclaimed(path, error))
        return NULL;
    publish_own_symbols();
    /* A bare name would be looked for among the system's libraries. */
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    void *library = dlopen(absolute, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *cause = dlerror();
        if (g_str_has_prefix(cause, absolute))
            cause += strlen(absolute) + strlen(": ");
        fail_input(error, "cannot load the plug-in: %s", cause);
        return NULL;
    }
    const UmsimPolicy *const *policies = dlsym(library, "umsim_plugin");
    if (!policies)
        fail_input(error, "it is no plug-in: its source must end with UMSIM_PLUGIN(&descriptor);");
    return policies;
}
