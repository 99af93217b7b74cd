#include "cli/check.h"

#include "base/bytes.h"
#include "cli/access.h"

#include <elf.h>
#include <stdarg.h>
#include <stdlib.h>

#define REINSTALL "run zetasketch-udf install"

typedef struct check_report {
    FILE *out;
    const cli_site *site;
    cli_account server;
    unsigned findings;
} check_report;

__attribute__((format(printf, 3, 4))) static void find(check_report *report, const char *path,
                                                       const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(report->out, "%s: ", path);
    vfprintf(report->out, format, arguments);
    fputc('\n', report->out);
    va_end(arguments);
    report->findings++;
}

static void check_folder(check_report *report, const char *folder, mode_t wanted) {
    struct stat status;
    if (stat(folder, &status) == 0 && !cli_account_may(report->server, &status, wanted)) {
        find(report, folder,
             "the server may not %s it; give it to the server's user, or chmod 755 it",
             cli_account_may(report->server, &status, S_IXOTH) ? "list" : "enter");
    }
}

static void check_folders_above(check_report *report, const char *folder) {
    for (size_t end = report->site->root_length + 1; end + 1 < strlen(folder); end++) {
        if (folder[end] == '/') {
            cli_path above;
            snprintf(above.text, sizeof above.text, "%.*s", (int)end, folder);
            check_folder(report, above.text, S_IXOTH);
        }
    }
}

static void check_way_to(check_report *report, const char *folder, mode_t wanted) {
    /* With no sign of the server's account, a closed folder further up may well be its own. */
    if (report->server.user != 0) {
        check_folders_above(report, folder);
    }
    check_folder(report, folder, wanted);
}

static unsigned cpu_of(zs_bytes program) {
    if (program.size < sizeof(Elf64_Ehdr) || memcmp(program.data, ELFMAG, SELFMAG) != 0) {
        return EM_NONE;
    }
    return (unsigned)zs_load(program.data + offsetof(Elf64_Ehdr, e_machine), sizeof(Elf64_Half));
}

static const char *cpu_name(unsigned cpu) {
    switch (cpu) {
    case EM_X86_64:
        return "amd64";
    case EM_AARCH64:
        return "arm64";
    default:
        return "another CPU";
    }
}

static void check_binary(check_report *report, const cli_file *binary) {
    const char *const path = report->site->binary.text;
    if (!binary->exists) {
        find(report, path, "missing; " REINSTALL);
        return;
    }
    if (!cli_account_may(report->server, &binary->status, S_IXOTH)) {
        find(report, path, "no execute bit for the server; chmod 755 it");
    }
    const zs_bytes self = report->site->self.bytes;
    const unsigned cpu = cpu_of(binary->bytes);
    if (cpu == EM_NONE) {
        find(report, path, "not a Linux program; " REINSTALL);
    } else if (cpu != cpu_of(self)) {
        find(report, path, "built for %s, and this machine is %s; " REINSTALL, cpu_name(cpu),
             cpu_name(cpu_of(self)));
    } else if (binary->bytes.size != self.size ||
               memcmp(binary->bytes.data, self.data, self.size) != 0) {
        find(report, path, "differs from this binary, version " ZS_VERSION "; " REINSTALL);
    }
}

/* The number of the first line in which two texts differ, or 0 if none does. */
static unsigned first_difference(zs_bytes found, const char *expected) {
    unsigned line = 1;
    size_t i = 0;
    for (; i < found.size && expected[i] != '\0' && found.data[i] == (uint8_t)expected[i]; i++) {
        line += expected[i] == '\n';
    }
    return i == found.size && expected[i] == '\0' ? 0 : line;
}

static bool check_text(check_report *report, zs_bytes text, zs_error *error) {
    const char *const path = report->site->xml.text;
    const char *const xml = (const char *)text.data;
    char version[CLI_VERSION_SIZE];
    if (!cli_config_version(xml, version)) {
        find(report, path, "cut short, or not written by zetasketch-udf; " REINSTALL);
        return true;
    }
    if (strcmp(version, ZS_VERSION) != 0) {
        find(report, path, "written by version %s, and this is " ZS_VERSION "; " REINSTALL,
             version);
        return true;
    }
    char *expected = NULL;
    const bool made = cli_config_text(cli_config_choices(xml), &expected, error);
    const unsigned line = made ? first_difference(text, expected) : 0;
    if (line != 0) {
        find(report, path, "line %u differs from what install writes; " REINSTALL, line);
    }
    free(expected);
    return made;
}

static void check_choices(check_report *report, cli_choices registered, cli_choices wanted) {
    const char *const path = report->site->xml.text;
    if ((wanted.precisions & ~registered.precisions) != 0) {
        char lacking[CLI_LIST_SIZE];
        cli_list_precisions(wanted.precisions & ~registered.precisions, lacking);
        find(report, path, "no functions for precision %s; " REINSTALL " --precision %s", lacking,
             lacking);
    }
    if (wanted.pool_size != 0 && wanted.pool_size != registered.pool_size) {
        find(report, path, "has another pool size; " REINSTALL " --pool-size %u", wanted.pool_size);
    }
}

static bool check_xml(check_report *report, const cli_file *file, cli_choices wanted,
                      zs_error *error) {
    const char *const path = report->site->xml.text;
    if (!file->exists) {
        find(report, path, "missing; " REINSTALL);
        return true;
    }
    if (!cli_account_may(report->server, &file->status, S_IROTH)) {
        find(report, path, "the server may not read it; chmod 644 it");
    }
    check_choices(report, cli_config_choices((const char *)file->bytes.data), wanted);
    return check_text(report, file->bytes, error);
}

static void check_placement(void *state, const char *path, const char *xml, cli_placement place) {
    check_report *const report = state;
    if (place == CLI_IN_CONFIG_D) {
        find(report, path, "in config.d, which is for settings and not functions; move it up to %s",
             report->site->config_dir.text);
    } else if (place == CLI_MISSES_GLOB) {
        find(report, path,
             "its name misses the server's pattern " CLI_XML_GLOB "; rename or delete it");
    } else if (strcmp(path, report->site->xml.text) != 0 &&
               cli_config_choices(xml).precisions != 0) {
        find(report, path,
             "registers names that belong in " CLI_XML_NAME "; " REINSTALL ", then delete it");
    }
}

bool cli_check(FILE *out, const cli_site *site, cli_choices wanted, unsigned *findings,
               zs_error *error) {
    check_report report = {out, site, cli_server_account(site), 0};
    cli_file binary = {0};
    cli_file xml = {0};
    bool read = cli_read_if_there(site->binary.text, &binary, error) &&
                cli_read_if_there(site->xml.text, &xml, error);
    if (read) {
        check_way_to(&report, site->scripts_dir.text, S_IXOTH);
        check_way_to(&report, site->config_dir.text, S_IROTH | S_IXOTH);
        check_binary(&report, &binary);
        read = check_xml(&report, &xml, wanted, error);
    }
    cli_file_free(&binary);
    cli_file_free(&xml);
    const bool done = read && cli_site_visit(site, check_placement, &report, error);
    *findings = report.findings;
    return done;
}
