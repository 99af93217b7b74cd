#include "cli/site.h"

#include "base/bytes.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

static bool under_root(const char *root, const char *name, cli_path *path, zs_error *error) {
    if (root != NULL) {
        return cli_join(root, name, path, error);
    }
    /* A path that this cuts short is refused when a name is joined to it. */
    snprintf(path->text, sizeof path->text, "%s", name);
    return true;
}

bool cli_site_open(const cli_options *options, cli_site *site, zs_error *error) {
    site->self = (cli_file){0};
    site->root_length = options->root != NULL ? strlen(options->root) : 0;
    return under_root(options->root, options->scripts_dir, &site->scripts_dir, error) &&
           under_root(options->root, options->config_dir, &site->config_dir, error) &&
           cli_join(site->scripts_dir.text, CLI_BINARY_NAME, &site->binary, error) &&
           cli_join(site->config_dir.text, CLI_XML_NAME, &site->xml, error) &&
           cli_read_file("/proc/self/exe", &site->self, error);
}

void cli_site_close(cli_site *site) {
    cli_file_free(&site->self);
}

static bool visit_file(const char *folder, const char *name, cli_placement place,
                       cli_xml_visitor *visit, void *state, zs_error *error) {
    cli_path path;
    if (!cli_join(folder, name, &path, error)) {
        return false;
    }
    /* The server's other files may hold secrets, and be closed to whoever runs this. */
    cli_file file = {0};
    const bool read = cli_read_if_there(path.text, &file, error);
    if (read && strstr((const char *)file.bytes.data, "<command>" CLI_BINARY_NAME) != NULL) {
        visit(state, path.text, (const char *)file.bytes.data, place);
    }
    cli_file_free(&file);
    return read || strcmp(name, CLI_XML_NAME) != 0;
}

static bool visit_folder(const char *folder, bool merged, cli_xml_visitor *visit, void *state,
                         zs_error *error) {
    DIR *const listing = opendir(folder);
    if (listing == NULL) {
        return errno == ENOENT ||
               ZS_FAIL(error, false, "cannot list %s: %s%s", folder, strerror(errno),
                       errno == EACCES ? "; run this as root" : "");
    }
    bool done = true;
    for (const struct dirent *entry; done && (entry = readdir(listing)) != NULL;) {
        const char *const name = entry->d_name;
        if (fnmatch("*.*ml", name, FNM_PERIOD) == 0) {
            const cli_placement by_name =
                fnmatch(CLI_XML_GLOB, name, 0) == 0 ? CLI_LOADED : CLI_MISSES_GLOB;
            done =
                visit_file(folder, name, merged ? CLI_IN_CONFIG_D : by_name, visit, state, error);
        }
    }
    closedir(listing);
    return done;
}

bool cli_site_visit(const cli_site *site, cli_xml_visitor *visit, void *state, zs_error *error) {
    cli_path config_d;
    return visit_folder(site->config_dir.text, false, visit, state, error) &&
           cli_join(site->config_dir.text, "config.d", &config_d, error) &&
           visit_folder(config_d.text, true, visit, state, error);
}

static void add_choices(void *state, const char *path, const char *xml, cli_placement place) {
    (void)path;
    cli_choices *const choices = state;
    const cli_choices own = cli_config_choices(xml);
    /* A file that runs this program under names of its own has its own pools too. */
    if (place == CLI_LOADED && own.precisions != 0) {
        choices->precisions |= own.precisions;
        choices->pool_size = ZS_MAX(choices->pool_size, own.pool_size);
    }
}

bool cli_site_choices(const cli_site *site, cli_choices *choices, zs_error *error) {
    *choices = (cli_choices){0};
    return cli_site_visit(site, add_choices, choices, error);
}
