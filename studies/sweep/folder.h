/* The folder that a sweep fills, as docs/sweeps.md describes it. Several processes may share one.
 */
#pragma once

#include "sim/config/setting.h"

enum { FOLDER_FORMAT = 1 };

typedef enum { RUN_PENDING, RUN_OK, RUN_FAILED, RUN_TIMED_OUT } RunStatus;
extern const char *const run_status_names[];

bool folder_make(const char *path, GError **error);

/* Whether it is the table, the index or a run's result in some sweep's folder. */
bool folder_owns_file(const char *path);

/* What sweep.json holds, or null. */
json_t *folder_read_index(const char *folder);

/* Refuses a folder that a newer umsim wrote. */
bool folder_check_format(const char *folder, const json_t *index, GError **error);

/* Null if the run has no whole result. */
json_t *folder_read_result(const char *folder, const char *run);
bool folder_has_ended(const char *folder, const char *run);
bool folder_write_result(const char *folder, const char *run, const json_t *result, GError **error);

/* RUN_PENDING if no failure is recorded. */
RunStatus folder_read_failure(const char *folder, const char *run, char **message);
bool folder_write_failure(const char *folder, const char *run, RunStatus status,
                          const char *message, GError **error);
void folder_forget_failure(const char *folder, const char *run);

/* Waits for the named lock, where the file system has locks. It goes with the process. */
typedef int FolderLock;
FolderLock folder_lock(const char *folder, const char *name);
void folder_unlock(FolderLock lock);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(FolderLock, folder_unlock, -1)
