/* Where a server keeps the binary and the XML, and what is there now. */
#ifndef CLI_SITE_H
#define CLI_SITE_H

#include "cli/config.h"
#include "cli/files.h"

#define CLI_BINARY_NAME "zetasketch-udf"
#define CLI_XML_NAME "zetasketch_function.xml"
#define CLI_XML_GLOB "*_function.*ml" /* the server's default for what it loads */

typedef struct cli_site {
    size_t root_length; /* of the start of each path that --root gave */
    cli_path scripts_dir;
    cli_path config_dir;
    cli_path binary;
    cli_path xml;
    cli_file self; /* the running program */
} cli_site;

/* Call cli_site_close() whether or not this succeeds. */
ZS_MUST_USE bool cli_site_open(const cli_options *options, cli_site *site, zs_error *error);
void cli_site_close(cli_site *site);

/* Where a file lies that registers this program. */
typedef enum cli_placement {
    CLI_LOADED,      /* the server loads its functions */
    CLI_MISSES_GLOB, /* in the right folder, under a name that the server passes over */
    CLI_IN_CONFIG_D  /* merged into the server's settings */
} cli_placement;

typedef void cli_xml_visitor(void *state, const char *path, const char *xml, cli_placement place);

/* Visits each file among the server's configuration whose commands run this program. */
ZS_MUST_USE bool cli_site_visit(const cli_site *site, cli_xml_visitor *visit, void *state,
                                zs_error *error);

/* The choices of the files that the server loads. */
ZS_MUST_USE bool cli_site_choices(const cli_site *site, cli_choices *choices, zs_error *error);

#endif
