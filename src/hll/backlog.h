/*
 * Hashes that wait for their precision. A row of INIT has its array before its precision, so they
 * are kept in a form that serves every precision: as a list at first, and then in a table of fixed
 * size, so that memory stops growing with the array. A union of the highest precision would serve
 * too, but would sort millions of entries.
 */
#ifndef ZS_HLL_BACKLOG_H
#define ZS_HLL_BACKLOG_H

#include "hll/union.h"

typedef struct zs_backlog {
    uint64_t count; /* of all hashes added, duplicates included */
    size_t listed;  /* the latest of them, which are in the list; any others are in the table */
    zs_buffer list;
    zs_buffer table;
} zs_backlog;

void zs_backlog_clear(zs_backlog *backlog);

/* At most 2^20 hashes at a time. */
ZS_MUST_USE zs_status zs_backlog_add(zs_core *core, zs_backlog *backlog, const uint64_t *hashes,
                                     size_t count);

/* Moves the hashes into a union that has its precisions. */
ZS_MUST_USE zs_status zs_backlog_drain(zs_core *core, zs_backlog *backlog, zs_union *set);

#endif
