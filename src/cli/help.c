#include "cli/help.h"

#include "cli/options.h"
#include "udf/functions.h"

static const char USAGE[] =
    "BigQuery's HLL_COUNT sketches in ClickHouse, as executable UDFs.\n"
    "\n"
    "Usage:\n"
    "  zetasketch-udf install [--precision K,...] [--remove-precision K,...]\n"
    "                         [--pool-size N] [--check]\n"
    "                         [--root DIR] [--config-dir DIR] [--scripts-dir DIR]\n"
    "      Put this binary and its XML where the server looks for them. The\n"
    "      registered precisions stay, and --precision adds to them.\n"
    "  zetasketch-udf inspect [--precision K] [VALUE]\n"
    "      Explain a sketch or a state: hex or base64, or also raw bytes on stdin.\n"
    "  zetasketch-udf config [--precision K,...] [--pool-size N]\n"
    "      Print the XML that registers the functions.\n"
    "  zetasketch-udf sql [--precision K,...]\n"
    "      Print the statements that make hll_count_*, which need no binary.\n"
    "  zetasketch-udf digest-sql\n"
    "      Print the SQL lambda that gives a state the digest of zetasketch_audit.\n"
    "  zetasketch-udf [--precision K] [--compact] [--format FORMAT]\n"
    "  zetasketch-udf --function NAME [--format FORMAT]\n"
    "      Be a worker: answer chunks of rows on stdin. ClickHouse runs this.\n"
    "  zetasketch-udf --help | --version\n"
    "\n"
    "Options:\n"
    "  --precision K     The K of uniqCombined64(K), 12 to 20 (default 15)\n"
    "  --remove-precision K\n"
    "                    Unregister the functions of this K, which breaks views that use them\n"
    "  --pool-size N     The most processes for each function (ClickHouse's default is 16)\n"
    "  --check           Change nothing; name what is wrong with the installation\n"
    "  --root DIR        Put DIR in front of both folders\n"
    "  --config-dir DIR  The XML's folder (default " CLI_DEFAULT_CONFIG_DIR ")\n"
    "  --scripts-dir DIR The binary's folder (default " CLI_DEFAULT_SCRIPTS_DIR ")\n"
    "  --compact         Convert to the smallest states, not to LARGE ones\n"
    "  --function NAME   Serve this SQL function, not the converter\n"
    "  --format FORMAT   row-binary (default) or row-binary-with-names-and-types\n"
    "\n"
    "Environment:\n"
    "  ZETASKETCH_KERNELS   portable, avx2 or neon (default: the fastest that the CPU runs)\n"
    "\n"
    "SQL functions:\n";

void cli_write_help(FILE *out) {
    fputs(USAGE, out);
    const udf_function *function = NULL;
    for (size_t i = 0; (function = udf_function_at(i)) != NULL; i++) {
        fputs("  ", out);
        for (const char *c = function->name; *c != '\0'; c++) {
            fputc(*c == '#' ? 'K' : *c, out);
        }
        for (size_t j = 0; function->parameters[j] != NULL; j++) {
            fprintf(out, "%s%s", j == 0 ? "(" : ", ", function->parameters[j]->name);
        }
        fprintf(out, ")\n      %s\n", function->summary);
    }
}
