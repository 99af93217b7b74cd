/* Runs a fuzz target on files, in place of libFuzzer. Each argument is a pattern that must match.
 */
#include "fuzz.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The input has memory of exactly its size, so that a sanitizer sees a read past its end. */
static void replay(const char *path) {
    struct stat status;
    FILE *const file = fopen(path, "rb");
    REQUIRE(file != NULL && fstat(fileno(file), &status) == 0);
    const size_t size = (size_t)status.st_size;
    uint8_t *const input = malloc(size > 0 ? size : 1);
    REQUIRE(input != NULL && fread(input, 1, size, file) == size);
    fclose(file);
    LLVMFuzzerTestOneInput(input, size);
    free(input);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        glob_t found;
        REQUIRE(glob(argv[i], 0, NULL, &found) == 0);
        for (size_t j = 0; j < found.gl_pathc; j++) {
            replay(found.gl_pathv[j]);
        }
        printf("%s: %zu inputs\n", argv[i], found.gl_pathc);
        globfree(&found);
    }
    return EXIT_SUCCESS;
}
