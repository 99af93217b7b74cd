#include "cli/options.h"

#include "base/bytes.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

/* Bits, so that a command can list those that it takes. They are above every short option. */
enum {
    PRECISION = 1 << 8,
    COMPACT = 1 << 9,
    FUNCTION = 1 << 10,
    FORMAT = 1 << 11,
    ROOT = 1 << 12,
    CONFIG_DIR = 1 << 13,
    SCRIPTS_DIR = 1 << 14,
    CHECK = 1 << 15,
    POOL_SIZE = 1 << 16,
    REMOVE = 1 << 17
};

static const struct option OPTIONS[] = {
    {"precision", required_argument, NULL, PRECISION},
    {"remove-precision", required_argument, NULL, REMOVE},
    {"pool-size", required_argument, NULL, POOL_SIZE},
    {"compact", no_argument, NULL, COMPACT},
    {"function", required_argument, NULL, FUNCTION},
    {"format", required_argument, NULL, FORMAT},
    {"root", required_argument, NULL, ROOT},
    {"config-dir", required_argument, NULL, CONFIG_DIR},
    {"scripts-dir", required_argument, NULL, SCRIPTS_DIR},
    {"check", no_argument, NULL, CHECK},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static const struct {
    const char *name;
    int options;
} COMMANDS[] = {
    [CLI_SERVE] = {"the worker", PRECISION | COMPACT | FUNCTION | FORMAT},
    [CLI_CONFIG] = {"config", PRECISION | POOL_SIZE},
    [CLI_INSTALL] = {"install",
                     PRECISION | REMOVE | POOL_SIZE | ROOT | CONFIG_DIR | SCRIPTS_DIR | CHECK},
    [CLI_INSPECT] = {"inspect", PRECISION},
    [CLI_SQL] = {"sql", PRECISION},
    [CLI_DIGEST_SQL] = {"digest-sql", 0},
};

const char *cli_format_name(udf_format format) {
    return format == UDF_ROW_BINARY ? "row-binary" : "row-binary-with-names-and-types";
}

const char *cli_list_precisions(uint32_t precisions, char list[CLI_LIST_SIZE]) {
    int length = 0;
    list[0] = '\0';
    for (unsigned k = ZS_MIN_K; k <= ZS_MAX_K; k++) {
        if ((precisions >> k & 1) != 0) {
            length += snprintf(list + length, sizeof ",20", "%s%u", length == 0 ? "" : ",", k);
        }
    }
    return list;
}

/* An unset shell variable must not turn a trial under some root into a real installation. */
static bool parse_folder(const char *text, const char **folder, zs_error *error) {
    *folder = text;
    return *text != '\0' || ZS_FAIL(error, false, "a folder's name is empty; see --help");
}

static bool parse_format(const char *text, udf_format *format, zs_error *error) {
    const udf_format typed = UDF_ROW_BINARY_WITH_NAMES_AND_TYPES;
    *format = strcmp(text, cli_format_name(typed)) == 0 ? typed : UDF_ROW_BINARY;
    return strcmp(text, cli_format_name(*format)) == 0 ||
           ZS_FAIL(error, false, "unknown format '%s'; use %s or %s", text,
                   cli_format_name(UDF_ROW_BINARY), cli_format_name(typed));
}

static bool parse_precisions(const char *text, uint32_t *precisions, zs_error *error) {
    for (const char *next = text;;) {
        char *end = NULL;
        const long k = strtol(next, &end, 10);
        if (k < ZS_MIN_K || k > ZS_MAX_K || (*end != ',' && *end != '\0')) {
            return ZS_FAIL(error, false, "bad precision '%s'; uniqCombined64 takes 12 to 20", text);
        }
        *precisions |= 1U << k;
        if (*end == '\0') {
            return true;
        }
        next = end + 1;
    }
}

static bool parse_pool_size(const char *text, unsigned *pool_size, zs_error *error) {
    char *end = NULL;
    const long size = strtol(text, &end, 10);
    if (size < 1 || size > CLI_MAX_POOL_SIZE || *end != '\0') {
        return ZS_FAIL(error, false, "bad pool size '%s'; give a number from 1 to %d", text,
                       CLI_MAX_POOL_SIZE);
    }
    *pool_size = (unsigned)size;
    return true;
}

static bool apply(int option, cli_options *options, zs_error *error) {
    switch (option) {
    case PRECISION:
        return parse_precisions(optarg, &options->precisions, error);
    case REMOVE:
        return parse_precisions(optarg, &options->removed, error);
    case POOL_SIZE:
        return parse_pool_size(optarg, &options->pool_size, error);
    case FORMAT:
        return parse_format(optarg, &options->format, error);
    case FUNCTION:
        options->function = optarg;
        return true;
    case ROOT:
        return parse_folder(optarg, &options->root, error);
    case CONFIG_DIR:
        return parse_folder(optarg, &options->config_dir, error);
    case SCRIPTS_DIR:
        return parse_folder(optarg, &options->scripts_dir, error);
    case CHECK:
        options->check = true;
        return true;
    default:
        options->compact = true;
        return true;
    }
}

static bool parse_command(const char *name, cli_command *command, zs_error *error) {
    for (size_t i = CLI_SERVE + 1; i < ZS_COUNT_OF(COMMANDS); i++) {
        if (strcmp(COMMANDS[i].name, name) == 0) {
            *command = (cli_command)i;
            return true;
        }
    }
    return ZS_FAIL(error, false, "unknown command '%s'; see --help", name);
}

/* What is left when the options are taken out, up to a NULL. */
static bool parse_words(char **words, cli_options *options, zs_error *error) {
    if (*words != NULL && !parse_command(*words++, &options->command, error)) {
        return false;
    }
    if (options->command == CLI_INSPECT) {
        options->value = *words != NULL ? *words++ : NULL;
        if ((options->precisions & (options->precisions - 1)) != 0) {
            return ZS_FAIL(error, false, "a value has one precision; give --precision one number");
        }
    }
    if (options->removed != 0 && (options->check || (options->removed & options->precisions))) {
        return ZS_FAIL(
            error, false,
            "--remove-precision goes neither with --check, nor with the same --precision");
    }
    return *words == NULL || ZS_FAIL(error, false, "unexpected argument '%s'; see --help", *words);
}

bool cli_parse_options(int argc, char **argv, cli_options *options, zs_error *error) {
    *options =
        (cli_options){.config_dir = CLI_DEFAULT_CONFIG_DIR, .scripts_dir = CLI_DEFAULT_SCRIPTS_DIR};
    int given = 0;
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
        if (option == 'h' || option == 'V') {
            options->command = option == 'h' ? CLI_HELP : CLI_VERSION;
            return true;
        }
        if (option == ':') {
            return ZS_FAIL(error, false, "an option lacks its value, in '%s'; see --help",
                           argv[argc - 1]);
        }
        if (option == '?') {
            const char short_form[] = {'-', (char)optopt, '\0'};
            return ZS_FAIL(error, false, "unknown option '%s'; see --help",
                           optopt > 0 && optopt < PRECISION ? short_form : argv[optind - 1]);
        }
        given |= option;
        if (!apply(option, options, error)) {
            return false;
        }
    }
    if (!parse_words(argv + ZS_MIN(optind, argc), options, error)) {
        return false;
    }
    for (const struct option *option = OPTIONS; option->name != NULL; option++) {
        if ((given & option->val & ~COMMANDS[options->command].options) != 0) {
            return ZS_FAIL(error, false, "%s does not take --%s; see --help",
                           COMMANDS[options->command].name, option->name);
        }
    }
    return true;
}

bool cli_choose_call(const cli_options *options, udf_call *call, zs_error *error) {
    const uint32_t precisions = options->precisions;
    if (options->function != NULL) {
        if (precisions != 0 || options->compact) {
            return ZS_FAIL(error, false,
                           "a function's name has its precision and form; give --function alone");
        }
        return udf_call_named(options->function, call) ||
               ZS_FAIL(error, false, "unknown function '%s'; see --help", options->function);
    }
    if ((precisions & (precisions - 1)) != 0) {
        return ZS_FAIL(error, false, "a worker has one precision; give --precision one number");
    }
    *call =
        udf_converter_call(precisions != 0 ? (unsigned)__builtin_ctz(precisions) : CLI_DEFAULT_K,
                           options->compact ? ZS_STATE_COMPACT : ZS_STATE_LARGE);
    return true;
}
