#include "cli/config.h"
#include "cli/help.h"
#include "cli/inspect.h"
#include "cli/install.h"
#include "cli/options.h"
#include "sql/sql.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int fail(int exit_status, const char *text) {
    fflush(stdout);
    fprintf(stderr, "zetasketch-udf: %s\n", text);
    return exit_status;
}

static int serve(const cli_options *options, zs_context *context) {
    udf_service service = {.format = options->format,
                           .request_fd = STDIN_FILENO,
                           .reply_fd = STDOUT_FILENO,
                           .log_fd = STDERR_FILENO};
    zs_error error;
    if (!cli_choose_call(options, &service.call, &error)) {
        return fail(CLI_EXIT_USAGE, error.text);
    }
    if (isatty(STDIN_FILENO)) {
        return fail(CLI_EXIT_USAGE,
                    "a worker reads rows from ClickHouse, not a terminal; see --help");
    }
    /* The server leaks its clients' sockets to us. If we kept one open after the server has closed
     * it, its client would wait for ever. Linux has this call from 5.9 on. */
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
    signal(SIGPIPE, SIG_IGN);
    return udf_serve(&service, context) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const cli_options *options, zs_context *context) {
    const char *const kernels = getenv("ZETASKETCH_KERNELS");
    if (kernels != NULL && *kernels != '\0' && zs_context_use_kernels(context, kernels) != ZS_OK) {
        return fail(CLI_EXIT_USAGE, zs_error_text(context));
    }
    zs_error error;
    switch (options->command) {
    case CLI_SERVE:
        return serve(options, context);
    case CLI_CONFIG:
        cli_write_config(stdout, cli_choices_of(options));
        break;
    case CLI_INSTALL:
        if (!cli_install(stdout, options, &error)) {
            return fail(EXIT_FAILURE, error.text);
        }
        break;
    case CLI_INSPECT:
        if (!cli_inspect(stdout, options, context, &error)) {
            return fail(EXIT_FAILURE, error.text);
        }
        break;
    case CLI_SQL:
        sql_write_functions(stdout,
                            options->precisions != 0 ? options->precisions : 1U << CLI_DEFAULT_K);
        break;
    case CLI_DIGEST_SQL:
        puts(zs_state_digest_sql());
        break;
    case CLI_HELP:
        cli_write_help(stdout);
        break;
    case CLI_VERSION:
        printf("zetasketch-udf " ZS_VERSION " (%s kernels)\n", zs_context_kernels(context));
        break;
    }
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS
                                                  : fail(EXIT_FAILURE, strerror(errno));
}

int main(int argc, char **argv) {
    cli_options options;
    zs_error error;
    if (!cli_parse_options(argc, argv, &options, &error)) {
        return fail(CLI_EXIT_USAGE, error.text);
    }
    zs_context *const context = zs_context_new();
    if (context == NULL) {
        return fail(EXIT_FAILURE, "out of memory");
    }
    const int exit_status = run(&options, context);
    zs_context_free(context);
    return exit_status;
}
