#include "cli/access.h"

#include "base/bytes.h"

#include <libgen.h>

cli_account cli_server_account(const cli_site *site) {
    cli_path data_dir = site->scripts_dir;
    const char *const folders[] = {dirname(data_dir.text), site->scripts_dir.text,
                                   site->config_dir.text};
    cli_account account = {0};
    for (size_t i = 0; i < ZS_COUNT_OF(folders); i++) {
        struct stat status;
        if (stat(folders[i], &status) == 0) {
            account.user = account.user != 0 ? account.user : status.st_uid;
            account.group = account.group != 0 ? account.group : status.st_gid;
        }
    }
    return account;
}

bool cli_account_may(cli_account account, const struct stat *status, mode_t wanted) {
    const bool is_owner = account.user != 0 && status->st_uid == account.user;
    const bool is_in_group = account.group != 0 && status->st_gid == account.group;
    const unsigned shift = is_owner ? 6 : is_in_group ? 3 : 0;
    return (status->st_mode >> shift & wanted) == wanted;
}
