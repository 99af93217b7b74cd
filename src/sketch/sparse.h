/*
 * A sketch's sparse list: ascending values, written as varint differences. With a flag bit at
 * position max(sp, p + 6), a value is one of
 *
 *     | 0 | sparse index: sp bits          |     the low sp - p bits are not all zero
 *     | 1 | bucket: p bits | rank: 6 bits  |     the rank is at precision sp
 *
 * so all flagged values come last.
 */
#ifndef ZS_SKETCH_SPARSE_H
#define ZS_SKETCH_SPARSE_H

#include "hll/hll.h"

/* Checks a list of one byte or more against the precisions of a blank `hll`, and makes that sparse.
 * Its entries live in `buffer`. */
ZS_MUST_USE zs_status zs_sparse_decode(zs_core *core, zs_buffer *buffer, zs_bytes list,
                                       zs_hll *hll);

/* Writes settled entries. The list lives in `buffer`. */
ZS_MUST_USE zs_status zs_sparse_encode(zs_core *core, zs_buffer *buffer, const zs_hll *hll,
                                       zs_bytes *list);

#endif
