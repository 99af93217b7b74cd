#include "udf/headers.h"

#include "base/bytes.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_COUNT_DIGITS = 18,
    SHIFT_WAIT_MS = 20,
    NAME_WAIT_MS = 3000 /* well within the server's own limit for a reply */
};

typedef enum count_scan {
    COUNT_WHOLE,
    COUNT_UNFINISHED,
    COUNT_INVALID
} count_scan;

static count_scan scan_row_count(zs_bytes bytes, uint64_t *rows, size_t *size) {
    *rows = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        const unsigned digit = bytes.data[i] - (unsigned)'0';
        if (bytes.data[i] == '\n' && i > 0) {
            *size = i + 1;
            return COUNT_WHOLE;
        }
        if (digit > 9 || i == MAX_COUNT_DIGITS) {
            return COUNT_INVALID;
        }
        *rows = *rows * 10 + digit;
    }
    return COUNT_UNFINISHED;
}

udf_status udf_read_row_count(udf_worker *worker, uint64_t *rows) {
    udf_input *const input = &worker->input;
    UDF_TRY(udf_input_wait(input, 1));
    if (udf_input_unread(input).size == 0) {
        return UDF_CLOSED;
    }
    for (;;) {
        zs_bytes header = udf_input_unread(input);
        switch (scan_row_count(header, rows, &header.size)) {
        case COUNT_WHOLE:
            return udf_read_bytes(input, header.size, &header);
        case COUNT_UNFINISHED:
            UDF_TRY(udf_input_demand(input, header.size + 1));
            break;
        case COUNT_INVALID:
            return ZS_FAIL(&worker->error, UDF_BROKEN,
                           "a chunk header is not a row count and a newline, as send_chunk_header "
                           "writes it; " UDF_REGISTER_AGAIN);
        }
    }
}

udf_status udf_peek_shift(udf_worker *worker, bool *could_be_shifted) {
    UDF_TRY(udf_input_demand(&worker->input, 1));
    const udf_parameter *const *const parameters = worker->call.function->parameters;
    const bool is_one_string =
        parameters[1] == NULL && strcmp(parameters[0]->plain_type, "String") == 0;
    /* A Nullable starts with 0 or 1. In other rows, that flag could be anywhere. */
    *could_be_shifted = !is_one_string || udf_input_unread(&worker->input).data[0] <= 1;
    return UDF_OK;
}

udf_status udf_check_chunk_end(udf_worker *worker, bool could_be_shifted) {
    udf_input *const input = &worker->input;
    if (udf_input_unread(input).size == 0 &&
        udf_pipe_ready(&input->pipe, POLLIN, could_be_shifted ? SHIFT_WAIT_MS : 0)) {
        UDF_TRY(udf_input_wait(input, 1));
    }
    uint64_t rows = 0;
    size_t size = 0;
    if (scan_row_count(udf_input_unread(input), &rows, &size) == COUNT_INVALID) {
        return ZS_FAIL(&worker->error, UDF_REFUSED,
                       "bytes after the chunk's last row are not a chunk header, so the rows are "
                       "shifted, as they are by a Nullable column; pass CAST(ifNull(x, '') AS "
                       "String), or " UDF_REGISTER_AGAIN);
    }
    return UDF_OK;
}

udf_status udf_assume_types(udf_worker *worker) {
    const udf_parameter *const *const parameters = worker->call.function->parameters;
    for (size_t i = 0; parameters[i] != NULL; i++) {
        char type[UDF_NAME_SIZE];
        udf_fill_k(parameters[i]->plain_type, worker->call.k, type);
        UDF_TRY(udf_argument_bind(&worker->error, parameters[i], worker->call.k, udf_bytes_of(type),
                                  &worker->arguments[i]));
    }
    return UDF_OK;
}

/* A setting can put a binary tag where the name's length is due. Waiting for as many bytes as the
 * tag seems to count could be for ever, so each is looked at as it comes, within a time limit. */
static udf_status read_type_name(udf_worker *worker, zs_bytes *name) {
    udf_input *const input = &worker->input;
    uint64_t size = 0;
    UDF_TRY(udf_read_varint(input, &size));
    bool is_name = size >= strlen("Int8") && size <= UDF_DEFAULT_PIPE_SIZE;
    for (size_t seen = 0; is_name && seen < size; seen++) {
        if (udf_input_unread(input).size == seen) {
            is_name = udf_pipe_ready(&input->pipe, POLLIN, NAME_WAIT_MS);
        }
        if (is_name) {
            UDF_TRY(udf_input_demand(input, seen + 1));
            const uint8_t c = udf_input_unread(input).data[seen];
            is_name = seen == 0 ? c >= 'A' && c <= 'Z' : c >= ' ' || c == '\n';
        }
    }
    if (!is_name) {
        return ZS_FAIL(&worker->error, UDF_REFUSED,
                       "the request's header does not spell out its types; set "
                       "output_format_binary_encode_types_in_binary_format = 0 for this query");
    }
    return udf_read_bytes(input, size, name);
}

static udf_status read_types(udf_worker *worker) {
    const udf_parameter *const *const parameters = worker->call.function->parameters;
    size_t expected = 0;
    while (parameters[expected] != NULL) {
        expected++;
    }
    uint64_t columns = 0;
    UDF_TRY(udf_read_varint(&worker->input, &columns));
    if (columns != expected) {
        return ZS_FAIL(&worker->error, UDF_BROKEN,
                       "the request's header has %" PRIu64 " columns, not %zu; " UDF_REGISTER_AGAIN,
                       columns, expected);
    }
    zs_bytes text;
    for (size_t i = 0; i < expected; i++) {
        UDF_TRY(udf_read_string(&worker->input, &text));
    }
    for (size_t i = 0; i < expected; i++) {
        UDF_TRY(read_type_name(worker, &text));
        UDF_TRY(udf_argument_bind(&worker->error, parameters[i], worker->call.k, text,
                                  &worker->arguments[i]));
    }
    return UDF_OK;
}

static udf_status write_type(udf_worker *worker, const char *type) {
    const zs_bytes name = udf_bytes_of("result");
    const zs_bytes text = udf_bytes_of(type);
    uint8_t *header = NULL;
    UDF_TRY(udf_begin_row(&worker->output, 4 + name.size + text.size, &header));
    header = udf_store_string(zs_store_varint(header, 1), name);
    /* The type's length always takes two bytes. A server that is set to read a binary tag here then
     * fails on one that does not exist; set not to check types too, it would take a short length
     * for a tag, and the name for rows. */
    header = zs_store(header, 0x80 | text.size % 128 | text.size / 128 << 8, 2);
    udf_end_row(&worker->output, zs_copy(header, text.data, text.size));
    return UDF_OK;
}

/* An _or_empty function's stderr fails no query, and most servers do not show it. They do quote a
 * result type that they did not expect, so the cause goes there, as the name in an Enum. */
static udf_status write_refusal_as_type(udf_worker *worker) {
    zs_error cause = worker->error;
    for (char *c = cause.text; *c != '\0'; c++) {
        if (*c == '\'' || *c == '\\') {
            *c = '"';
        }
    }
    char type[sizeof cause + 32];
    snprintf(type, sizeof type, "Enum8('%s' = 0)", cause.text);
    return write_type(worker, type);
}

udf_status udf_exchange_types(udf_worker *worker) {
    const udf_status status = read_types(worker);
    if (status == UDF_REFUSED && worker->call.function->or_empty) {
        UDF_TRY(write_refusal_as_type(worker));
    } else {
        /* Even before a failure: a server that lacks this header reports that, not the cause. */
        char type[UDF_NAME_SIZE];
        UDF_TRY(write_type(worker,
                           udf_fill_k(worker->call.function->return_type, worker->call.k, type)));
    }
    return status;
}
