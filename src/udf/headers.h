/*
 * What comes before the rows of a chunk.
 *
 *     request   row count in ASCII, newline   [column count, names, types]   rows
 *     reply                                   [1, "result", type]            rows
 *
 * The parts in brackets are there in RowBinaryWithNamesAndTypes only.
 */
#ifndef UDF_HEADERS_H
#define UDF_HEADERS_H

#include "udf/worker.h"

/* UDF_CLOSED if the request ends cleanly instead. */
ZS_MUST_USE udf_status udf_read_row_count(udf_worker *worker, uint64_t *rows);

/* Binds the worker's arguments to the types in the request, and answers with the result's. */
ZS_MUST_USE udf_status udf_exchange_types(udf_worker *worker);

/* Binds them to the types that plain RowBinary must be trusted to have. */
ZS_MUST_USE udf_status udf_assume_types(udf_worker *worker);

/* Before the first row of a plain chunk: whether its rows may hold a Nullable's flags. */
ZS_MUST_USE udf_status udf_peek_shift(udf_worker *worker, bool *could_be_shifted);

/* After the last row of a plain chunk: fails if what follows cannot be the next chunk. The rows
 * were then not of the assumed types, and the results so far belong to other rows.
 * The start of a shifted chunk is also a valid request, so the wait for its rest is short. */
ZS_MUST_USE udf_status udf_check_chunk_end(udf_worker *worker, bool could_be_shifted);

#endif
