/* Loads a user's policies from a shared object. */
#include "models/setup/setup.h"

#include <dlfcn.h>
#include <string.h>

/* It is never unloaded: configurations and results point to its strings. */
static const UmsimPolicy *const *open_plugin(const char *path, GError **error)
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

bool setup_load_plugin(Setup *setup, const char *path, GError **error)
{
    const UmsimPolicy *const *policies = open_plugin(path, error);
    if (!policies)
        return fail_at(error, path, 0);
    if (g_slist_find(setup->plugins, policies))
        return true;
    setup->plugins = g_slist_prepend(setup->plugins, GSIZE_TO_POINTER((gsize)policies));
    for (; *policies; policies++)
        if (!policy_catalog_add(setup->catalog, *policies, setup->defaults, error))
            return fail_at(error, path, 0);
    return true;
}
