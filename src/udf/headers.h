/*
 * The headers of RowBinaryWithNamesAndTypes. They come in every chunk, after its count of rows.
 *
 *     request   | count of arguments | their names | their types |   rows
 *     reply     | 1                  | "result"    | its type    |   rows
 */
#ifndef UDF_HEADERS_H
#define UDF_HEADERS_H

#include "udf/worker.h"

/* Binds the worker's arguments to the types in the request, and answers with the result's. */
ZS_MUST_USE udf_status udf_exchange_types(udf_worker *worker);

/* Binds them to the types that plain RowBinary, which has no headers, must be trusted to have. */
ZS_MUST_USE udf_status udf_assume_types(udf_worker *worker);

#endif
