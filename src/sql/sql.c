#include "sql/sql.h"

#include "sql/constants.h"
#include "sql_templates.h" /* each NAME.sql as SQL_NAME, by cmake/EmbedSql.cmake */

#include <string.h>
#include <zetasketch/zetasketch.h>

/* Braces around anything but a constant's name are SQL's own. */
static void write_template(FILE *out, const char *text, unsigned k) {
    fputc('\n', out);
    while (*text != '\0') {
        char name[32];
        int end = 0;
        if (*text == '{' && sscanf(text, "{%31[A-Z0-9_]}%n", name, &end) == 1 && end > 0 &&
            sql_write_constant(out, name, k)) {
            text += end;
        } else {
            fputc(*text++, out);
        }
    }
}

void sql_write_functions(FILE *out, uint32_t precisions) {
    fputs("-- Written by zetasketch-udf " ZS_VERSION ". BigQuery's HLL_COUNT in plain SQL.\n"
          "-- Only the functions named hll_count_* are for use; the others are their steps.\n",
          out);
    write_template(out, SQL_FINGERPRINT, ZS_MIN_K);
    write_template(out, SQL_IDS, ZS_MIN_K);
    write_template(out, SQL_STATES, ZS_MIN_K);
    for (unsigned k = ZS_MIN_K; k <= ZS_MAX_K; k++) {
        if ((precisions >> k & 1) != 0) {
            write_template(out, SQL_HLL_COUNT, k);
        }
    }
}
