/* What the server's account may do with a file. */
#ifndef CLI_ACCESS_H
#define CLI_ACCESS_H

#include "cli/site.h"

/* 0 stands for an owner or a group that is unknown. The server is not taken to be root. */
typedef struct cli_account {
    uid_t user;
    gid_t group;
} cli_account;

/* A server must own its data folder, which usually holds the scripts folder. So its account is the
 * first owner other than root of that, the scripts folder, and the XML's folder. */
cli_account cli_server_account(const cli_site *site);

/* `wanted` has the permission bits as they are for others, such as S_IROTH. */
bool cli_account_may(cli_account account, const struct stat *status, mode_t wanted);

#endif
