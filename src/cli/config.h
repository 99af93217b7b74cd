/* The XML that registers the functions with ClickHouse. */
#ifndef CLI_CONFIG_H
#define CLI_CONFIG_H

#include "cli/options.h"

#include <stdio.h>

enum {
    CLI_VERSION_SIZE = 32
};

/* All that the XML of one version depends on. A field is 0 where nothing is chosen. */
typedef struct cli_choices {
    uint32_t precisions; /* bit K is set for each K */
    unsigned pool_size;
} cli_choices;

static inline cli_choices cli_choices_of(const cli_options *options) {
    return (cli_choices){options->precisions, options->pool_size};
}

/* With no choices, it registers the default K and leaves the pool size to the server. */
void cli_write_config(FILE *out, cli_choices choices);

/* The same as a string, for the caller to free. */
ZS_MUST_USE bool cli_config_text(cli_choices choices, char **xml, zs_error *error);

/* What an XML text has chosen, whoever wrote it. Of several pool sizes, the largest. */
cli_choices cli_config_choices(const char *xml);

/* The version that wrote an XML text. False if it names none, or is cut short. */
bool cli_config_version(const char *xml, char version[CLI_VERSION_SIZE]);

#endif
