#include "cli/drafts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

#define DRAFT_PREFIX ".zetasketch-"

static bool make_folder(const char *folder, zs_error *error) {
    struct stat status;
    if (stat(folder, &status) == 0) {
        return true;
    }
    cli_path parent;
    snprintf(parent.text, sizeof parent.text, "%s", folder);
    const mode_t mask = umask(0);
    const bool made = mkdir(folder, 0755) == 0;
    umask(mask);
    if (!made) {
        return errno == EEXIST || cli_cannot("make", folder, error);
    }
    return geteuid() != 0 ||
           (stat(dirname(parent.text), &status) == 0 &&
            lchown(folder, status.st_uid, status.st_gid) == 0) ||
           cli_cannot("set the owner of", folder, error);
}

static bool make_folders(const char *folder, zs_error *error) {
    for (size_t end = 0; folder[end] != '\0';) {
        end += 1 + strcspn(folder + end + 1, "/");
        cli_path ancestor;
        snprintf(ancestor.text, sizeof ancestor.text, "%.*s", (int)end, folder);
        if (!make_folder(ancestor.text, error)) {
            return false;
        }
    }
    return true;
}

bool cli_lock_folder(const char *folder, int *lock, zs_error *error) {
    if (!make_folders(folder, error)) {
        return false;
    }
    *lock = open(folder, O_RDONLY | O_DIRECTORY);
    if (*lock < 0) {
        return cli_cannot("write in", folder, error);
    }
    /* Where a file system has no locks, one of two installs at once may fail, and says so. */
    flock(*lock, LOCK_EX);
    return true;
}

void cli_sweep_drafts(const char *folder) {
    DIR *const listing = opendir(folder);
    if (listing == NULL) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        if (fnmatch(DRAFT_PREFIX "??????", entry->d_name, 0) == 0) {
            unlinkat(dirfd(listing), entry->d_name, 0);
        }
    }
    closedir(listing);
}

static bool write_all(int fd, zs_bytes bytes) {
    for (size_t done = 0; done < bytes.size;) {
        const ssize_t written = write(fd, bytes.data + done, bytes.size - done);
        if (written < 0) {
            return false;
        }
        done += (size_t)written;
    }
    return true;
}

bool cli_write_draft(const char *folder, zs_bytes bytes, mode_t mode, cli_path *draft,
                     zs_error *error) {
    cli_path name;
    if (!cli_join(folder, DRAFT_PREFIX "XXXXXX", &name, error) || !make_folders(folder, error)) {
        return false;
    }
    const int fd = mkstemp(name.text);
    if (fd < 0) {
        return cli_cannot("write in", folder, error);
    }
    *draft = name;
    struct stat status;
    const bool done =
        (write_all(fd, bytes) && fchmod(fd, mode) == 0 && stat(folder, &status) == 0 &&
         (geteuid() != 0 || fchown(fd, status.st_uid, status.st_gid) == 0) && fsync(fd) == 0) ||
        cli_cannot("write in", folder, error);
    close(fd);
    return done;
}

/* The server rereads a file only if its time has changed, and counts whole seconds. */
static bool date_after(const char *draft, const char *path) {
    struct stat old;
    if (stat(path, &old) != 0 || old.st_mtime + 1 < time(NULL)) {
        return true;
    }
    const struct utimbuf times = {old.st_mtime + 1, old.st_mtime + 1};
    return utime(draft, &times) == 0;
}

bool cli_publish_draft(cli_path *draft, const char *path, zs_error *error) {
    if (!date_after(draft->text, path) || rename(draft->text, path) != 0) {
        return cli_cannot("replace", path, error);
    }
    draft->text[0] = '\0';
    return true;
}

void cli_discard_draft(const cli_path *draft) {
    if (draft->text[0] != '\0') {
        unlink(draft->text);
    }
}
