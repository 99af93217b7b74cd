#include "cli/files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool cli_cannot(const char *verb, const char *path, zs_error *error) {
    const bool denied = errno == EACCES || errno == EPERM;
    return ZS_FAIL(error, false, "cannot %s %s: %s%s", verb, path, strerror(errno),
                   denied ? "; run this as root" : "");
}

bool cli_join(const char *folder, const char *name, cli_path *path, zs_error *error) {
    int length = (int)strlen(folder);
    while (length > 0 && folder[length - 1] == '/') {
        length--;
    }
    const int size = snprintf(path->text, sizeof path->text, "%.*s/%s", length, folder,
                              name + strspn(name, "/"));
    return size < PATH_MAX || ZS_FAIL(error, false, "path too long: %.80s...", path->text);
}

bool cli_read_stream(FILE *stream, const char *name, cli_file *file, zs_error *error) {
    enum {
        STEP = 64 << 10
    };
    size_t size = 0;
    for (size_t got = STEP; got == STEP; size += got) {
        if (zs_buffer_reserve(&file->buffer, size + STEP, error) != ZS_OK) {
            return false;
        }
        got = fread((char *)file->buffer.data + size, 1, STEP, stream);
    }
    ((char *)file->buffer.data)[size] = '\0';
    file->bytes = (zs_bytes){file->buffer.data, size};
    file->exists = true;
    return (!ferror(stream) && fstat(fileno(stream), &file->status) == 0) ||
           cli_cannot("read", name, error);
}

bool cli_read_file(const char *path, cli_file *file, zs_error *error) {
    /* Opening a FIFO waits for a writer, and a device may never end. */
    if (stat(path, &file->status) == 0 && !S_ISREG(file->status.st_mode)) {
        return ZS_FAIL(error, false, "%s is not a regular file; move it away", path);
    }
    FILE *const stream = fopen(path, "r");
    if (stream == NULL) {
        return cli_cannot("read", path, error);
    }
    const bool done = cli_read_stream(stream, path, file, error);
    fclose(stream);
    return done;
}

bool cli_read_if_there(const char *path, cli_file *file, zs_error *error) {
    file->bytes = (zs_bytes){(const uint8_t *)"", 0};
    file->exists = false;
    return (access(path, F_OK) != 0 && errno == ENOENT) || cli_read_file(path, file, error);
}

void cli_file_free(cli_file *file) {
    zs_buffer_free(&file->buffer);
}
