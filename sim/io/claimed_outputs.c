#include "sim/io/claimed_outputs.h"

#include <sys/stat.h>

enum { MOST_CLAIMS = 8 };

static struct {
    dev_t device;
    ino_t inode;
    const char *option;
} claims[MOST_CLAIMS];
static unsigned claim_count;

void output_claim(const char *path, const char *option)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return;
    g_assert(claim_count < MOST_CLAIMS);
    claims[claim_count].device = file.st_dev;
    claims[claim_count].inode = file.st_ino;
    claims[claim_count++].option = option;
}

bool input_check_unclaimed(const char *path, GError **error)
{
    struct stat file;
    if (!claim_count || stat(path, &file) != 0)
        return true;
    for (unsigned i = 0; i < claim_count; i++)
        if (claims[i].device == file.st_dev && claims[i].inode == file.st_ino)
            return fail_input(error, "%s: this is an input, and %s would overwrite it", path,
                              claims[i].option);
    return true;
}
