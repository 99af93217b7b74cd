#include "cli/inspect.h"

#include "api/internal.h"
#include "base/bytes.h"
#include "cli/files.h"

#include <inttypes.h>
#include <unistd.h>

#define LABEL "%-18s"

static bool invalid(const zs_context *context, zs_error *error) {
    return ZS_FAIL(error, false, "%s", zs_error_text(context));
}

static void write_ranks(FILE *out, const uint32_t buckets[ZS_RANKS]) {
    static const char BAR[] = "########################################";
    /* Empty buckets have no bar: in a small sketch it would flatten all the others. */
    uint64_t most = 1;
    for (unsigned rank = 1; rank < ZS_RANKS; rank++) {
        most = ZS_MAX(most, buckets[rank]);
    }
    fprintf(out, "\nrank   buckets\n%4u  %8" PRIu32 "  (empty)\n", 0U, buckets[0]);
    for (unsigned rank = 1; rank < ZS_RANKS; rank++) {
        if (buckets[rank] != 0) {
            const int width = (int)((buckets[rank] * (sizeof BAR - 1) + most - 1) / most);
            fprintf(out, "%4u  %8" PRIu32 "  %.*s\n", rank, buckets[rank], width, BAR);
        }
    }
}

static void write_type(FILE *out, int32_t type) {
    if (zs_type_name(type) != NULL) {
        fprintf(out, LABEL "%s%s\n", "value type", zs_type_name(type),
                type == ZS_TYPE_STRING ? " or BYTES" : "");
    } else if (type == ZS_TYPE_ABSENT) {
        fprintf(out, LABEL "not recorded\n", "value type");
    } else {
        fprintf(out, LABEL "%" PRId32 ", which is not one of BigQuery's\n", "value type", type);
    }
}

static void write_usable_k(FILE *out, unsigned precision) {
    fprintf(out, LABEL, "usable K");
    if (precision < ZS_MIN_K) {
        fprintf(out, "none: uniqCombined64 starts at %d, so keep it as a sketch\n", ZS_MIN_K);
    } else if (precision == ZS_MIN_K) {
        fprintf(out, "%d\n", ZS_MIN_K);
    } else {
        fprintf(out, "%d to %u\n", ZS_MIN_K, ZS_MIN(precision, (unsigned)ZS_MAX_K));
    }
}

static bool inspect_sketch(FILE *out, zs_context *context, zs_bytes sketch, unsigned k,
                           zs_error *error) {
    static const char *const REPRESENTATIONS[] = {
        [ZS_EMPTY] = "empty", [ZS_SPARSE] = "sparse", [ZS_DENSE] = "dense"};
    zs_sketch_info info;
    uint64_t estimate = 0;
    uint32_t buckets[ZS_RANKS];
    if ((k != 0 && zs_sketch_check(context, sketch, k) != ZS_OK) ||
        zs_sketch_describe(context, sketch, &info) != ZS_OK ||
        zs_sketch_estimate(context, sketch, &estimate) != ZS_OK ||
        zs_sketch_ranks(context, sketch, buckets) != ZS_OK) {
        return invalid(context, error);
    }
    if (info.precision == 0) {
        fprintf(out, LABEL "no values, which converts to the empty state\n", "kind");
        fprintf(out, LABEL "0\n", "estimate");
        return true;
    }
    fprintf(out, LABEL "BigQuery sketch, %s\n", "kind", REPRESENTATIONS[info.representation]);
    fprintf(out, LABEL "%u\n", "precision", info.precision);
    if (info.sparse_precision != 0) {
        fprintf(out, LABEL "%u\n", "sparse precision", info.sparse_precision);
    }
    write_type(out, info.value_type);
    fprintf(out, LABEL "%" PRId64 "\n", "values added", info.num_values);
    fprintf(out, LABEL "%" PRIu64 "\n", "estimate", estimate);
    write_usable_k(out, info.precision);
    write_ranks(out, buckets);
    return true;
}

/* The K of a LARGE state, or 0 if none has its size. */
static unsigned k_of_size(size_t size) {
    for (unsigned k = ZS_MIN_K; k <= ZS_MAX_K; k++) {
        if (zs_state_capacity(k) == size) {
            return k;
        }
    }
    return 0;
}

/* The default K, or else the lowest, at which reading a state has the status; 0 if none. */
static unsigned k_giving(zs_context *context, zs_bytes state, zs_status status) {
    unsigned found = 0;
    for (unsigned k = ZS_MIN_K; k <= ZS_MAX_K; k++) {
        zs_bytes sketch;
        if ((found == 0 || k == CLI_DEFAULT_K) &&
            zs_state_to_sketch(context, state, k, ZS_TYPE_ABSENT, &sketch) == status) {
            found = k;
        }
    }
    return found;
}

/* A list of keys does not record its K. A likely one is a K at which the keys are BigQuery's
 * hashes, or failing that, at which the container holds so many. */
static unsigned likely_k(zs_context *context, zs_bytes state) {
    unsigned k = k_giving(context, state, ZS_OK);
    if (k == 0) {
        k = k_giving(context, state, ZS_OTHER_LINEAGE);
    }
    return k != 0 ? k : CLI_DEFAULT_K;
}

static bool inspect_state(FILE *out, zs_context *context, const zs_outline *outline,
                          unsigned given_k, zs_error *error) {
    const zs_bytes state = outline->state;
    const bool large = !outline->has_keys;
    unsigned k = given_k;
    if (k == 0) {
        k = large ? k_of_size(state.size) : likely_k(context, state);
    }
    if (k == 0) {
        return ZS_FAIL(error, false,
                       "state is damaged: no LARGE state has %zu bytes; pass all of hex(state)",
                       state.size);
    }
    uint64_t estimate = 0;
    if (zs_state_estimate(context, state, k, &estimate) != ZS_OK) {
        return invalid(context, error);
    }
    fprintf(out, LABEL "uniqCombined64 state, %s\n", "kind", outline->container);
    fprintf(out, LABEL "%u%s\n", "precision", k,
            large || given_k != 0 ? ""
                                  : " (assumed: only a LARGE state shows it; see --precision)");
    write_type(out, ZS_TYPE_ABSENT);
    if (!large) {
        fprintf(out, LABEL "%" PRIu64 "\n", "keys", outline->keys);
    }
    zs_bytes sketch;
    const zs_status status = zs_state_to_sketch(context, state, k, ZS_TYPE_ABSENT, &sketch);
    if (status == ZS_OTHER_LINEAGE) {
        fprintf(out, LABEL "not BigQuery's hashes: merged with sketches, its users count twice\n",
                "lineage");
        return true;
    }
    uint32_t buckets[ZS_RANKS];
    if (status != ZS_OK || zs_sketch_ranks(context, sketch, buckets) != ZS_OK) {
        return invalid(context, error);
    }
    fprintf(out, LABEL "%" PRIu64 "\n", "estimate", estimate);
    if (sketch.size != 0) {
        write_ranks(out, buckets);
    }
    return true;
}

static bool inspect_value(FILE *out, zs_context *context, zs_bytes value, unsigned k,
                          zs_error *error) {
    zs_outline outline;
    if (zs_value_outline(context, value, &outline) != ZS_OK) {
        return invalid(context, error);
    }
    /* A sketch goes on as it was given, so that the verdict is the converter's own. */
    return outline.is_state ? inspect_state(out, context, &outline, k, error)
                            : inspect_sketch(out, context, value, k, error);
}

bool cli_inspect(FILE *out, const cli_options *options, zs_context *context, zs_error *error) {
    const unsigned k = options->precisions != 0 ? (unsigned)__builtin_ctz(options->precisions) : 0;
    if (options->value != NULL) {
        const zs_bytes value = {(const uint8_t *)options->value, strlen(options->value)};
        return inspect_value(out, context, value, k, error);
    }
    if (isatty(STDIN_FILENO)) {
        fputs("Paste a sketch or a state as hex or base64, then press Enter and Ctrl-D.\n", stderr);
    }
    cli_file input = {0};
    const bool valid = cli_read_stream(stdin, "stdin", &input, error) &&
                       inspect_value(out, context, input.bytes, k, error);
    cli_file_free(&input);
    return valid;
}
