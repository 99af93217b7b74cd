/* What is wrong with an installation. */
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include "cli/site.h"

/* Writes a line "path: cause; remedy" for each finding, and counts them. `wanted` has the
 * choices that must be registered. Fails only if it cannot look. */
ZS_MUST_USE bool cli_check(FILE *out, const cli_site *site, cli_choices wanted, unsigned *findings,
                           zs_error *error);

#endif
