/* Paths, and reading whole files. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "base/buffer.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct cli_path {
    char text[PATH_MAX];
} cli_path;

/* Fails with the cause in errno: "cannot VERB PATH: ...". */
bool cli_cannot(const char *verb, const char *path, zs_error *error);

/* `folder/name`, with one slash between the two. */
ZS_MUST_USE bool cli_join(const char *folder, const char *name, cli_path *path, zs_error *error);

/* Starts as all zero, and may be read into again and again. */
typedef struct cli_file {
    zs_buffer buffer;
    zs_bytes bytes; /* a zero byte follows them */
    bool exists;
    struct stat status;
} cli_file;

/* `name` is for the error's text. */
ZS_MUST_USE bool cli_read_stream(FILE *stream, const char *name, cli_file *file, zs_error *error);

ZS_MUST_USE bool cli_read_file(const char *path, cli_file *file, zs_error *error);

/* The same, but a missing file is no failure: it has no bytes, and `exists` is false. */
ZS_MUST_USE bool cli_read_if_there(const char *path, cli_file *file, zs_error *error);

void cli_file_free(cli_file *file);

#endif
