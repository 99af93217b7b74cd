/*
 * The bounds of a chunk. It starts with its count of rows, in ASCII digits, and a newline.
 *
 * Plain RowBinary does not name its types, so a server can send a Nullable column where a plain
 * one is due. The NULL flag before each value then shifts the rows: the worker would read the flag
 * 0 as an empty String, and answer each row with the result of another. That shows only at the
 * chunk's end, where bytes are left over.
 */
#ifndef UDF_CHUNK_H
#define UDF_CHUNK_H

#include "udf/functions.h"

/* UDF_CLOSED if the request ends cleanly instead. */
ZS_MUST_USE udf_status udf_read_row_count(udf_input *input, uint64_t *rows);

/* Before the first row of a plain chunk: whether its rows may hold a Nullable's flags. */
ZS_MUST_USE udf_status udf_peek_shift(udf_input *input, const udf_function *function,
                                      bool *could_be_shifted);

/* After the last row of a plain chunk: fails if what follows cannot be the next chunk. The start of
 * a shifted chunk is also a whole, valid request, so the wait for its rest has to be short. */
ZS_MUST_USE udf_status udf_check_chunk_end(udf_input *input, bool could_be_shifted);

#endif
