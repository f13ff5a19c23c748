#include "capture/client/names.h"

#include "capture/client/channel.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FRAMES = 48, SENT_FRAMES = 12 };

static bool is_of_the_tools(const char *path)
{
    return strstr(path, "/libcuda.so") || strstr(path, "/libcudart.so") ||
           strstr(path, "/libsanitizer") || strstr(path, "/libumsim-");
}

/* The runtime is often linked into the program, so the recorder gets several frames to choose from.
 */
void send_allocation(Message message, const char *nvtx_ranges)
{
    void *frames[MOST_FRAMES];
    char *texts[SENT_FRAMES + 2] = {strdup(nvtx_ranges)},
                              *program = realpath("/proc/self/exe", NULL);
    int count = backtrace(frames, MOST_FRAMES), sent = 0;
    for (int i = 0; i < count && sent < SENT_FRAMES; i++) {
        Dl_info symbol;
        struct link_map *file = NULL;
        if (dladdr1(frames[i], &symbol, (void **)&file, RTLD_DL_LINKMAP) &&
            !is_of_the_tools(file->l_name))
            sent += asprintf(&texts[sent + 1], "0x%zx %s", (uintptr_t)frames[i] - 1 - file->l_addr,
                             *file->l_name || !program ? file->l_name : program) > 0;
    }
    texts[sent + 1] = NULL;
    message.kind = MESSAGE_ALLOCATE;
    channel_send_texts(message, (const char *const *)texts);
    for (int i = 0; i <= sent; i++)
        free(texts[i]);
    free(program);
}

static char *(*cxa_demangle)(const char *symbol, char *buffer, size_t *size, int *status);

static void find_demangler(void)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    *(void **)&cxa_demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
}

char *demangle(const char *symbol)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_demangler);
    char *name =
        cxa_demangle && !strncmp(symbol, "_Z", 2) ? cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    return name ? name : strdup(symbol);
}
