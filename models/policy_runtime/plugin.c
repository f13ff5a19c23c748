#include "models/policy_runtime/plugin.h"

#include <dlfcn.h>
#include <string.h>

const UmsimPolicy *const *plugin_open(const char *path, GError **error)
{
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
