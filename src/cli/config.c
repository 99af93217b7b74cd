#include "cli/config.h"

#include "base/bytes.h"

#include <stdlib.h>

#define STAMP "<!-- Written by zetasketch-udf "

enum {
    /* How long the server bears with a silent worker. That is silent for all of a row, and an array
     * of a billion ids, ClickHouse's largest, takes longer than the default of 10 s. */
    SILENCE_MS = 300 * 1000
};

static void write_function(FILE *out, const udf_function *function, unsigned k,
                           unsigned pool_size) {
    char name[UDF_NAME_SIZE];
    char type[UDF_NAME_SIZE];
    fprintf(out, "    <function>\n");
    fprintf(out, "        <name>%s</name>\n", udf_fill_k(function->name, k, name));
    for (const udf_parameter *const *parameter = function->parameters; *parameter != NULL;
         parameter++) {
        fprintf(out, "        <argument><name>%s</name><type>%s</type></argument>\n",
                (*parameter)->name, udf_fill_k((*parameter)->declared_type, k, type));
    }
    fprintf(out,
            "        <return_type>%s</return_type>\n"
            "        <type>executable_pool</type>\n"
            "        <command>zetasketch-udf --function %s --format %s</command>\n"
            "        <format>RowBinaryWithNamesAndTypes</format>\n"
            "        <send_chunk_header>true</send_chunk_header>\n"
            "        <stderr_reaction>%s</stderr_reaction>\n"
            "        <deterministic>%s</deterministic>\n"
            "        <command_read_timeout>%d</command_read_timeout>\n"
            "        <command_write_timeout>%d</command_write_timeout>\n",
            udf_fill_k(function->return_type, k, type), name,
            cli_format_name(UDF_ROW_BINARY_WITH_NAMES_AND_TYPES),
            function->or_empty ? "log_last" : "throw", function->per_replica ? "false" : "true",
            SILENCE_MS, SILENCE_MS);
    if (pool_size != 0) {
        fprintf(out, "        <pool_size>%u</pool_size>\n", pool_size);
    }
    fprintf(out, "    </function>\n");
}

void cli_write_config(FILE *out, cli_choices choices) {
    const uint32_t precisions = choices.precisions != 0 ? choices.precisions : 1U << CLI_DEFAULT_K;
    fprintf(out, STAMP ZS_VERSION ". Goes beside the server's config.xml, not in config.d. -->\n"
                                  "<functions>\n");
    const udf_function *function = NULL;
    for (size_t i = 0; (function = udf_function_at(i)) != NULL; i++) {
        if (!udf_function_has_k(function)) {
            write_function(out, function, 0, choices.pool_size);
            continue;
        }
        for (unsigned k = ZS_MIN_K; k <= ZS_MAX_K; k++) {
            if ((precisions >> k & 1) != 0) {
                write_function(out, function, k, choices.pool_size);
            }
        }
    }
    fprintf(out, "</functions>\n");
}

bool cli_config_text(cli_choices choices, char **xml, zs_error *error) {
    size_t size = 0;
    *xml = NULL;
    FILE *const stream = open_memstream(xml, &size);
    if (stream == NULL) {
        return ZS_FAIL(error, false, "out of memory");
    }
    cli_write_config(stream, choices);
    const bool whole = !ferror(stream);
    return (fclose(stream) == 0 && whole) || ZS_FAIL(error, false, "out of memory");
}

/* The text after the next such tag that is in no comment, or NULL. */
static const char *after_tag(const char *xml, const char *tag) {
    while ((xml = strchr(xml, '<')) != NULL && strncmp(xml, tag, strlen(tag)) != 0) {
        xml = strncmp(xml, "<!--", strlen("<!--")) == 0 ? strstr(xml, "-->") : xml + 1;
        if (xml == NULL) {
            return NULL;
        }
    }
    return xml != NULL ? xml + strlen(tag) : NULL;
}

cli_choices cli_config_choices(const char *xml) {
    cli_choices choices = {0};
    for (const char *at = xml; (at = after_tag(at, "<name>")) != NULL;) {
        char name[UDF_NAME_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at, "<"), at);
        udf_call call;
        if (udf_call_named(name, &call) && udf_function_has_k(call.function)) {
            choices.precisions |= 1U << call.k;
        }
    }
    for (const char *at = xml; (at = after_tag(at, "<pool_size>")) != NULL;) {
        const unsigned long size = strtoul(at, NULL, 10);
        /* To the server, 0 means no limit. */
        const unsigned limited =
            size == 0 || size > CLI_MAX_POOL_SIZE ? CLI_MAX_POOL_SIZE : (unsigned)size;
        choices.pool_size = ZS_MAX(choices.pool_size, limited);
    }
    return choices;
}

bool cli_config_version(const char *xml, char version[CLI_VERSION_SIZE]) {
    const char *const stamp = strstr(xml, STAMP);
    if (stamp == NULL || strstr(stamp, "</functions>") == NULL) {
        return false;
    }
    const char *const start = stamp + strlen(STAMP);
    const int length = (int)strcspn(start, " \n");
    snprintf(version, CLI_VERSION_SIZE, "%.*s", start[length - 1] == '.' ? length - 1 : length,
             start);
    return true;
}
