/* Replacing a file so that no reader sees half of it: it is written as a draft, then renamed. */
#ifndef CLI_DRAFTS_H
#define CLI_DRAFTS_H

#include "cli/files.h"

/* Makes the folder if need be, and waits until no other process has locked it. The lock lasts until
 * `lock` is closed, or this process ends. */
ZS_MUST_USE bool cli_lock_folder(const char *folder, int *lock, zs_error *error);

/* Deletes the drafts that killed processes left. Call it only under the lock. */
void cli_sweep_drafts(const char *folder);

/* Writes a hidden file in `folder`, which is made if need be. Under root, whatever is made gets the
 * owner and group of the folder that holds it. `draft` is set as soon as the file exists. */
ZS_MUST_USE bool cli_write_draft(const char *folder, zs_bytes bytes, mode_t mode, cli_path *draft,
                                 zs_error *error);

/* Renames a draft into place, and clears it. A process that runs the old file is not disturbed. */
ZS_MUST_USE bool cli_publish_draft(cli_path *draft, const char *path, zs_error *error);

/* Deletes the draft, if there still is one. */
void cli_discard_draft(const cli_path *draft);

#endif
