/* SHA-256 digests of what a result depends on. */
#pragma once

#include "sim/error.h"

/* The first 96 bits, in hexadecimal. */
enum { DIGEST_LENGTH = 24 };

typedef struct {
    char text[DIGEST_LENGTH + 1];
} Digest;

/* Of a null-terminated list of strings. */
Digest digest_texts(const char *const *texts);
#define DIGEST(...) digest_texts((const char *const[]){__VA_ARGS__, NULL})

/* Folds the file's content into `digest`. That of a large file is remembered in `memo_folder`, if
 * given, for as long as the file stays untouched. */
bool digest_add_file(Digest *digest, const char *path, const char *memo_folder, GError **error);
