#include "udf/serve.h"

#include "udf/chunk.h"
#include "udf/headers.h"

#include <inttypes.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

static void trim(udf_worker *worker) {
    zs_context_trim(worker->context);
    udf_input_trim(&worker->input);
    zs_buffer_trim(&worker->output.buffer);
    zs_buffer_trim(&worker->held);
}

static udf_status serve_chunk(udf_worker *worker, udf_format format) {
    uint64_t rows = 0;
    UDF_TRY(udf_read_row_count(&worker->input, &rows));
    bool could_be_shifted = false;
    if (format == UDF_ROW_BINARY_WITH_NAMES_AND_TYPES) {
        UDF_TRY(udf_exchange_types(worker));
    } else if (rows > 0) {
        UDF_TRY(udf_peek_shift(&worker->input, worker->call.function, &could_be_shifted));
    }
    udf_handler *const handler = worker->call.function->handler;
    for (uint64_t row = 0; row < rows; row++) {
        UDF_TRY(handler(worker));
    }
    const udf_status end =
        format == UDF_ROW_BINARY ? udf_check_chunk_end(&worker->input, could_be_shifted) : UDF_OK;
    if (end != UDF_OK) {
        udf_retract_row(&worker->output); /* a complete reply would be taken for a right one */
        return end;
    }
    UDF_TRY(udf_output_flush(&worker->output));
    trim(worker);
    return UDF_OK;
}

static int64_t now_ms(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The server may still be sending the chunk, and a broken pipe there can take the place of our
 * cause in its error. So the rest is read, unparsed: until the server closes the pipe, or pauses,
 * or has had ample time to see the reply end. */
static void drain(udf_pipe *request, udf_status status) {
    const int pause_ms = status == UDF_REFUSED ? 250 : 20;
    const int64_t deadline = now_ms() + (int64_t)pause_ms * 10;
    char discarded[UDF_DEFAULT_PIPE_SIZE];
    while (now_ms() < deadline && udf_pipe_ready(request, POLLIN, pause_ms) &&
           udf_pipe_read(request, discarded, sizeof discarded) > 0) {
    }
}

bool udf_serve(const udf_service *service, zs_context *context) {
    udf_worker worker = {
        .call = service->call,
        .context = context,
        .input = {.pipe.fd = service->request_fd, .error = &worker.error},
        .output = {.pipe.fd = service->reply_fd, .error = &worker.error},
        .log.fd = service->log_fd,
    };
    udf_status status = udf_assume_types(&worker);
    while (status == UDF_OK) {
        status = serve_chunk(&worker, service->format);
    }

    const bool failed = status != UDF_CLOSED;
    if (worker.emptied > 1) {
        udf_log(&worker, "gave the empty state for %" PRIu64 " bad rows in all", worker.emptied);
    }
    if (failed) {
        const zs_error cause = worker.error;
        const udf_status sent = udf_output_flush(&worker.output);
        (void)sent; /* the first failure is the one to report */
        udf_log(&worker, "%s", cause.text);
    }
    close(service->log_fd);
    close(service->reply_fd);
    if (failed) {
        drain(&worker.input.pipe, status);
    }

    zs_buffer_free(&worker.input.buffer);
    zs_buffer_free(&worker.output.buffer);
    zs_buffer_free(&worker.held);
    return !failed;
}
