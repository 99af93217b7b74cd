/* One process of a ClickHouse pool: what the stream loop and the handlers share. */
#ifndef UDF_WORKER_H
#define UDF_WORKER_H

#include "udf/arguments.h"
#include "udf/functions.h"
#include "udf/output.h"

typedef struct udf_worker {
    udf_call call;
    zs_context *context;
    udf_input input;
    udf_output output;
    udf_pipe log;
    zs_error error;
    udf_argument arguments[UDF_MAX_PARAMETERS];

    zs_buffer held;   /* a first argument, kept while the second is read */
    uint64_t emptied; /* bad rows that an _or_empty function gave the empty state */
} udf_worker;

/* Writes one line to the log, unless that would block: a server may never read it. */
__attribute__((format(printf, 2, 3))) void udf_log(udf_worker *worker, const char *format, ...);

/* Takes over the library's last error, with the first bytes of the value that caused it. */
__attribute__((cold)) udf_status udf_refuse_value(udf_worker *worker, zs_bytes value);

#endif
