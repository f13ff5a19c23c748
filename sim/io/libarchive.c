#include "sim/io/libarchive.h"

#include "sim/error.h"

#include <dlfcn.h>

/* Every release of version 3 has this name. */
#define SONAME "libarchive.so.13"
G_STATIC_ASSERT(ARCHIVE_VERSION_NUMBER / 1000000 == 3);

#define LOOK_UP(name) *(void **)&functions->name = dlsym(library, "archive_" #name);

static void *load(void *data)
{
    Libarchive *functions = data;
    void *library = dlopen(SONAME, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return NULL;
    LIBARCHIVE_FUNCTIONS(LOOK_UP)
    return functions;
}

const Libarchive *libarchive_load(GError **error)
{
    static Libarchive functions;
    static GOnce once = G_ONCE_INIT;
    const Libarchive *loaded = g_once(&once, load, &functions);
    if (!loaded)
        fail_run(error, "cannot load " SONAME ", which reads text files; install libarchive");
    return loaded;
}
