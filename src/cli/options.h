/* The command line. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "udf/serve.h"

enum {
    CLI_DEFAULT_K = 15,
    CLI_MAX_POOL_SIZE = 1024,
    CLI_EXIT_USAGE = 2,
    CLI_LIST_SIZE = 32 /* holds a list of all precisions */
};

#define CLI_DEFAULT_CONFIG_DIR "/etc/clickhouse-server"
#define CLI_DEFAULT_SCRIPTS_DIR "/var/lib/clickhouse/user_scripts"

typedef enum cli_command {
    CLI_SERVE,
    CLI_CONFIG,
    CLI_INSTALL,
    CLI_INSPECT,
    CLI_SQL,
    CLI_DIGEST_SQL,
    CLI_HELP,
    CLI_VERSION
} cli_command;

typedef struct cli_options {
    cli_command command;
    uint32_t precisions; /* bit K is set for each one given; 0 if none was */
    uint32_t removed;    /* the same, of --remove-precision */
    unsigned pool_size;  /* 0 if not given */
    bool compact;
    const char *function;
    udf_format format;
    const char *root; /* NULL if not given */
    const char *config_dir;
    const char *scripts_dir;
    bool check;
    const char *value; /* NULL if not given */
} cli_options;

ZS_MUST_USE bool cli_parse_options(int argc, char **argv, cli_options *options, zs_error *error);

/* The function that the options ask a worker to serve. */
ZS_MUST_USE bool cli_choose_call(const cli_options *options, udf_call *call, zs_error *error);

/* The spelling of a format after --format. */
const char *cli_format_name(udf_format format);

/* Writes precisions as --precision takes them, and returns `list`. */
const char *cli_list_precisions(uint32_t precisions, char list[CLI_LIST_SIZE]);

#endif
