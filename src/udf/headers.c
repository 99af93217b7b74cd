#include "udf/headers.h"

#include "base/bytes.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

enum {
    NAME_WAIT_MS = 3000
};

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

static bool fits_type_name(uint8_t c, size_t place) {
    return place == 0 ? c >= 'A' && c <= 'Z' : c >= ' ' || c == '\n';
}

/* Whether the next `size` bytes are a type's name. If they are not, the size is no real one, and so
 * many bytes may never come. So each is judged as it arrives, and a silence ends the wait. */
static udf_status peek_type_name(udf_input *input, uint64_t size, bool *is_name) {
    *is_name = false;
    if (size < strlen("Int8") || size > UDF_DEFAULT_PIPE_SIZE) {
        return UDF_OK;
    }
    for (size_t place = 0; place < size; place++) {
        const bool has_arrived = place < udf_input_unread(input).size;
        if (!has_arrived && !udf_pipe_ready(&input->pipe, POLLIN, NAME_WAIT_MS)) {
            return UDF_OK;
        }
        UDF_TRY(udf_input_demand(input, place + 1));
        if (!fits_type_name(udf_input_unread(input).data[place], place)) {
            return UDF_OK;
        }
    }
    *is_name = true;
    return UDF_OK;
}

/* A server can be set to send each type as a binary tag, which then stands where the length of the
 * type's name is due. */
static udf_status read_type_name(udf_input *input, zs_bytes *name) {
    uint64_t size = 0;
    bool is_name = false;
    UDF_TRY(udf_read_varint(input, &size));
    UDF_TRY(peek_type_name(input, size, &is_name));
    if (!is_name) {
        return ZS_FAIL(input->error, UDF_REFUSED,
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
    for (size_t i = 0; i < expected; i++) {
        zs_bytes unused_name;
        UDF_TRY(udf_read_string(&worker->input, &unused_name));
    }
    for (size_t i = 0; i < expected; i++) {
        zs_bytes type;
        UDF_TRY(read_type_name(&worker->input, &type));
        UDF_TRY(udf_argument_bind(&worker->error, parameters[i], worker->call.k, type,
                                  &worker->arguments[i]));
    }
    return UDF_OK;
}

/* A varint that takes two bytes even where one would do. A server can be set to expect a binary tag
 * here, and to check no types. It would take a length of one byte for a tag, and the type's name
 * for rows. No tag has its top bit set, so this one makes it fail instead. */
static uint8_t *store_type_length(uint8_t *place, size_t length) {
    place[0] = (uint8_t)(0x80 | (length & 0x7f));
    place[1] = (uint8_t)(length >> 7);
    return place + 2;
}

static udf_status write_type(udf_worker *worker, const char *type) {
    const zs_bytes name = udf_bytes_of("result");
    const zs_bytes text = udf_bytes_of(type);
    uint8_t *header = NULL;
    UDF_TRY(udf_begin_row(&worker->output, 4 + name.size + text.size, &header));
    header = udf_store_string(zs_store_varint(header, 1), name);
    header = store_type_length(header, text.size);
    udf_end_row(&worker->output, zs_copy(header, text.data, text.size));
    return UDF_OK;
}

/* Most servers do not show the stderr of an _or_empty function, since it fails no query. They do
 * quote a result type that they did not expect. So the cause reaches the user as a type: an Enum
 * whose one name is the cause. */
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
        /* Also before a failure: a server would report a missing header in place of the cause. */
        char type[UDF_NAME_SIZE];
        UDF_TRY(write_type(worker,
                           udf_fill_k(worker->call.function->return_type, worker->call.k, type)));
    }
    return status;
}
