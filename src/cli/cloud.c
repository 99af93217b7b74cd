/* A converter for ClickHouse Cloud, which runs a binary with no arguments. The build gives
 * CLOUD_K and CLOUD_FORM. */
#include "udf/serve.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

_Static_assert(CLOUD_K >= ZS_MIN_K && CLOUD_K <= ZS_MAX_K, "uniqCombined64 takes 12 to 20");

int main(void) {
    zs_context *const context = zs_context_new();
    if (context == NULL) {
        fputs("zetasketch-udf: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    const udf_service service = {.call = udf_converter_call(CLOUD_K, CLOUD_FORM),
                                 .format = UDF_ROW_BINARY_WITH_NAMES_AND_TYPES,
                                 .request_fd = STDIN_FILENO,
                                 .reply_fd = STDOUT_FILENO,
                                 .log_fd = STDERR_FILENO};
    signal(SIGPIPE, SIG_IGN);
    const bool served = udf_serve(&service, context);
    zs_context_free(context);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
