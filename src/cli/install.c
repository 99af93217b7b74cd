#include "cli/install.h"

#include "cli/check.h"
#include "cli/drafts.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char NEXT_STEPS[] =
    "\n"
    "Load the functions, and see that they answer:\n"
    "  SYSTEM RELOAD FUNCTIONS;\n"
    "  SELECT zetasketch_version(dummy) FROM system.one;\n"
    "\n"
    "On a cluster, install on every replica, then, with the cluster's name for 'default':\n"
    "  SYSTEM RELOAD FUNCTIONS ON CLUSTER 'default';\n"
    "  SELECT hostName(), zetasketch_version(dummy) FROM clusterAllReplicas('default', "
    "system.one);\n";

/* Both files are written before either is replaced, so a full disk changes nothing. The binary
 * goes first, because the new XML may name functions that the old binary lacks. */
static bool replace_files(const cli_site *site, zs_bytes xml, zs_error *error) {
    cli_path binary_draft = {""};
    cli_path xml_draft = {""};
    const bool done =
        cli_write_draft(site->scripts_dir.text, site->self.bytes, 0755, &binary_draft, error) &&
        cli_write_draft(site->config_dir.text, xml, 0644, &xml_draft, error) &&
        cli_publish_draft(&binary_draft, site->binary.text, error) &&
        cli_publish_draft(&xml_draft, site->xml.text, error);
    cli_discard_draft(&binary_draft);
    cli_discard_draft(&xml_draft);
    return done;
}

static bool write_files(const cli_site *site, cli_choices choices, zs_error *error) {
    cli_sweep_drafts(site->scripts_dir.text);
    cli_sweep_drafts(site->config_dir.text);
    char *xml = NULL;
    const bool done = cli_config_text(choices, &xml, error) &&
                      replace_files(site, (zs_bytes){(const uint8_t *)xml, strlen(xml)}, error);
    free(xml);
    return done;
}

static void write_choices(FILE *out, cli_choices choices) {
    char list[CLI_LIST_SIZE];
    fprintf(out, "precision %s", cli_list_precisions(choices.precisions, list));
    if (choices.pool_size != 0) {
        fprintf(out, ", pool size %u", choices.pool_size);
    }
}

static bool install(FILE *out, const cli_site *site, const cli_options *given, zs_error *error) {
    cli_choices before;
    if (!cli_site_choices(site, &before, error)) {
        return false;
    }
    const uint32_t together = before.precisions | given->precisions;
    const cli_choices choices = {
        .precisions = (together != 0 ? together : 1U << CLI_DEFAULT_K) & ~given->removed,
        .pool_size = given->pool_size != 0 ? given->pool_size : before.pool_size,
    };
    if (choices.precisions == 0) {
        return ZS_FAIL(error, false, "no precision would be left; add another with --precision");
    }
    if (!write_files(site, choices, error)) {
        return false;
    }
    fprintf(out, "Installed %s (version " ZS_VERSION ")\n", site->binary.text);
    fprintf(out, "Installed %s (", site->xml.text);
    write_choices(out, choices);
    fputs(")\n", out);
    const uint32_t dropped = before.precisions & ~choices.precisions;
    if (dropped != 0) {
        char list[CLI_LIST_SIZE];
        fprintf(out, "Removed precision %s: queries and views that use its functions will fail\n",
                cli_list_precisions(dropped, list));
    }
    unsigned strays = 0; /* files that are not ours to change, and so are only named */
    if (!cli_check(out, site, choices, &strays, error)) {
        return false;
    }
    fputs(NEXT_STEPS, out);
    return true;
}

/* Under the lock, any draft that is found belongs to no living install. */
static bool install_alone(FILE *out, const cli_site *site, const cli_options *given,
                          zs_error *error) {
    int lock = -1;
    if (!cli_lock_folder(site->config_dir.text, &lock, error)) {
        return false;
    }
    const bool done = install(out, site, given, error);
    close(lock);
    return done;
}

static bool check(FILE *out, const cli_site *site, cli_choices wanted, zs_error *error) {
    unsigned findings = 0;
    cli_choices choices;
    if (!cli_check(out, site, wanted, &findings, error) ||
        !cli_site_choices(site, &choices, error)) {
        return false;
    }
    if (findings != 0) {
        return ZS_FAIL(error, false, "%u problem%s found", findings, findings == 1 ? "" : "s");
    }
    fputs("Version " ZS_VERSION " is installed, for ", out);
    write_choices(out, choices);
    fputc('\n', out);
    return true;
}

bool cli_install(FILE *out, const cli_options *options, zs_error *error) {
    cli_site site;
    const bool done = cli_site_open(options, &site, error) &&
                      (options->check ? check(out, &site, cli_choices_of(options), error)
                                      : install_alone(out, &site, options, error));
    cli_site_close(&site);
    return done;
}
