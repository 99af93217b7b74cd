/* bench-library FUNCTION FILE: prints the seconds that the library calls behind a SQL function take
 * for a plain RowBinary chunk that is already in memory. */
#include "api/internal.h"
#include "base/bytes.h"
#include "udf/handlers.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

typedef struct run {
    udf_call call;
    zs_context *context;
    const uint8_t *next;
    const uint8_t *end;
    uint64_t result;
} run;

static uint8_t state[1 << 20];
static uint64_t hashes[1 << 24];

static zs_bytes take(run *r, size_t size) {
    r->next += size;
    return (zs_bytes){r->next - size, size};
}

static uint64_t take_varint(run *r) {
    uint64_t value = 0;
    take(r, zs_load_varint(r->next, ZS_VARINT_MAX, &value));
    return value;
}

static zs_bytes take_string(run *r) {
    return take(r, take_varint(r));
}

static zs_status take_state(run *r, zs_bytes *bytes) {
    zs_error error;
    size_t size = 0;
    ZS_TRY(
        zs_state_extent(&error, (zs_bytes){r->next, (size_t)(r->end - r->next)}, r->call.k, &size));
    *bytes = take(r, size);
    return ZS_OK;
}

static bool has_strings(const run *r) {
    return r->call.function->parameters[0]->hashed_as == ZS_TYPE_STRING;
}

static uint64_t take_hash(run *r, bool string) {
    return string ? zs_hash_bytes(take_string(r))
                  : zs_hash_int64((int64_t)zs_load(take(r, 8).data, 8));
}

static zs_status build_row(run *r) {
    const uint64_t length = take_varint(r);
    zs_build_begin(r->context);
    if (r->call.function->handler == udf_merge_partial) {
        for (uint64_t i = 0; i < length; i++) {
            ZS_TRY(zs_build_merge(r->context, take_string(r)));
        }
    } else {
        const bool strings = has_strings(r);
        for (uint64_t i = 0; i < length; i++) {
            hashes[i] = take_hash(r, strings);
        }
        ZS_TRY(zs_build_add(r->context, ZS_TYPE_INT64, take(r, 1).data[0], hashes, length));
    }
    zs_bytes sketch;
    return zs_build_finish(r->context, &sketch);
}

static zs_status state_row(run *r) {
    zs_bytes bytes;
    ZS_TRY(take_state(r, &bytes));
    if (r->call.function->handler == udf_count) {
        return zs_state_estimate(r->context, bytes, r->call.k, &r->result);
    }
    return zs_state_to_sketch(r->context, bytes, r->call.k, zs_type_named(take_string(r)), &bytes);
}

static zs_status one_row(run *r) {
    udf_handler *const handler = r->call.function->handler;
    const unsigned k = r->call.k;
    if (handler == udf_to_state) {
        return zs_sketch_to_state(r->context, take_string(r), k, r->call.function->form, state,
                                  sizeof state, &r->result);
    }
    if (handler == udf_key) {
        r->result = zs_state_input(take_hash(r, has_strings(r)), k);
        return ZS_OK;
    }
    if (handler == udf_error) {
        return zs_sketch_check(r->context, take_string(r), k);
    }
    if (handler == udf_extract) {
        return zs_sketch_estimate(r->context, take_string(r), &r->result);
    }
    if (handler == udf_info) {
        zs_sketch_info info;
        return zs_sketch_describe(r->context, take_string(r), &info);
    }
    return r->call.function->parameters[0]->array ? build_row(r) : state_row(r);
}

static double seconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
    run r = {0};
    const int file = argc == 3 && udf_call_named(argv[1], &r.call) ? open(argv[2], O_RDONLY) : -1;
    if (file < 0) {
        return EXIT_FAILURE;
    }
    const size_t size = (size_t)lseek(file, 0, SEEK_END);
    const uint8_t *const chunk = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    r.context = zs_context_new();
    r.next = (const uint8_t *)memchr(chunk, '\n', size) + 1;
    r.end = chunk + size;
    const double start = seconds();
    while (r.next < r.end) {
        if (one_row(&r) != ZS_OK) {
            fprintf(stderr, "%s\n", zs_error_text(r.context));
            return EXIT_FAILURE;
        }
    }
    printf("%.9f\n", seconds() - start);
    return EXIT_SUCCESS;
}
