#include "udf/chunk.h"

#include <poll.h>
#include <string.h>

enum {
    MAX_COUNT_DIGITS = 18,
    SHIFT_WAIT_MS = 20
};

typedef enum count_scan {
    COUNT_WHOLE,
    COUNT_UNFINISHED,
    COUNT_INVALID
} count_scan;

/* `size` is that of a whole count, with its newline. */
static count_scan scan_row_count(zs_bytes bytes, uint64_t *rows, size_t *size) {
    *rows = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        const uint8_t c = bytes.data[i];
        if (c == '\n' && i > 0) {
            *size = i + 1;
            return COUNT_WHOLE;
        }
        if (c < '0' || c > '9' || i == MAX_COUNT_DIGITS) {
            return COUNT_INVALID;
        }
        *rows = *rows * 10 + (c - (unsigned)'0');
    }
    return COUNT_UNFINISHED;
}

udf_status udf_read_row_count(udf_input *input, uint64_t *rows) {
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
            return ZS_FAIL(input->error, UDF_BROKEN,
                           "a chunk header is not a row count and a newline, as send_chunk_header "
                           "writes it; " UDF_REGISTER_AGAIN);
        }
    }
}

udf_status udf_peek_shift(udf_input *input, const udf_function *function, bool *could_be_shifted) {
    UDF_TRY(udf_input_demand(input, 1));
    const udf_parameter *const *const parameters = function->parameters;
    const bool is_one_string =
        parameters[1] == NULL && strcmp(parameters[0]->plain_type, "String") == 0;
    /* A lone Nullable String starts with its flag, 0 or 1. Among other arguments, or in an array,
     * a flag could be anywhere. */
    *could_be_shifted = !is_one_string || udf_input_unread(input).data[0] <= 1;
    return UDF_OK;
}

udf_status udf_check_chunk_end(udf_input *input, bool could_be_shifted) {
    if (udf_input_unread(input).size == 0 &&
        udf_pipe_ready(&input->pipe, POLLIN, could_be_shifted ? SHIFT_WAIT_MS : 0)) {
        UDF_TRY(udf_input_wait(input, 1));
    }
    uint64_t rows = 0;
    size_t size = 0;
    if (scan_row_count(udf_input_unread(input), &rows, &size) == COUNT_INVALID) {
        return ZS_FAIL(input->error, UDF_REFUSED,
                       "bytes after the chunk's last row are not a chunk header, so the rows are "
                       "shifted, as they are by a Nullable column; pass CAST(ifNull(x, '') AS "
                       "String), or " UDF_REGISTER_AGAIN);
    }
    return UDF_OK;
}
