/* The calls that are not emulated. Each exists, so that a program which never makes it still loads.
 */
#include "capture/emulator/runtime/api/driver.h"
#include "capture/emulator/runtime/session.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
#define IN_EVERY_FORM(name, statement)                                                             \
    EXPORTED CudaError name(void);                                                                 \
    CudaError name(void)                                                                           \
    {                                                                                              \
        statement;                                                                                 \
    }                                                                                              \
    EXPORTED CudaError name##_ptsz(void) __attribute__((alias(#name)));                            \
    EXPORTED CudaError name##_ptds(void) __attribute__((alias(#name)));

#define IGNORED(name) IN_EVERY_FORM(name, return CUDA_SUCCESS)
#define REFUSED(name) IN_EVERY_FORM(name, session_refuse(#name))

#include "capture/emulator/runtime/api/other_calls.inc"
// NOLINTEND(bugprone-reserved-identifier)

/* A runtime asks the driver for its version or its entry points before anything else. */
void umsim_refuse_driver_call(const char *name, const void *caller)
{
    Dl_info symbol;
    struct link_map *file = NULL;
    dladdr1(caller, &symbol, (void **)&file, RTLD_DL_LINKMAP);
    g_autofree char *library = file && *file->l_name ? g_path_get_basename(file->l_name) : NULL;
    if (library && g_str_has_prefix(library, "libcudart"))
        session_fail("the program uses %s; build it with CUDA 12 or 13", library);
    if (library && (g_str_has_prefix(library, "libcu") || g_str_has_prefix(library, "libn")))
        session_fail(
            "the program calls %s, which brings machine code with no PTX and its own CUDA runtime; "
            "replace that call with a kernel, or record the program on a GPU",
            library);
    if (!strcmp(name, "cuDriverGetVersion") || g_str_has_prefix(name, "cuGet"))
        session_fail("%s links the CUDA runtime statically; build it with nvcc -cudart shared",
                     library ? library : "the program");
    session_fail("%s calls %s, and the driver API is not emulated; use the runtime API, or record "
                 "it on a GPU",
                 library ? library : "the program", name);
}
