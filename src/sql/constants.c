#include "sql/constants.h"

#include "base/murmur.h"
#include "hll/bias.h"
#include "hll/estimate.h"
#include "sketch/fingerprint.h"
#include "state/key.h"
#include "state/state.h"

#include <inttypes.h>

/* Modulo 2^64, of an odd number. Each of Newton's steps doubles the bits that are right. */
static uint64_t inverse_of(uint64_t odd) {
    uint64_t inverse = odd;
    for (int step = 0; step < 5; step++) {
        inverse *= 2 - odd * inverse;
    }
    return inverse;
}

/* The word after which MurmurHash64A, at seed 0 and for size + 8 bytes, is where it starts at
 * Fingerprint2011's seed and for `size` bytes. zs_fold_down() is its own inverse. */
static uint64_t word_for_seed(size_t size) {
    const uint64_t undo = inverse_of(ZS_MURMUR);
    const uint64_t wanted = zs_fingerprint_seed() ^ size * ZS_MURMUR;
    return zs_fold_down((wanted * undo ^ (size + 8) * ZS_MURMUR) * undo) * undo;
}

/* What comes before an element of an array, with so many to a line. */
static const char *separator(size_t index, size_t to_a_line) {
    if (index % to_a_line != 0) {
        return ", ";
    }
    return index == 0 ? "[\n        " : ",\n        ";
}

static void write_seeds(FILE *out, unsigned k) {
    (void)k;
    for (size_t size = 0; size <= ZS_MURMUR_BYTES; size++) {
        fprintf(out, "%s0x%016" PRIx64, separator(size, 4), word_for_seed(size));
    }
    fputc(']', out);
}

static void write_reversed_bits(FILE *out, unsigned k) {
    (void)k;
    for (unsigned bits = 0; bits < 32; bits++) {
        fprintf(out, "%s%" PRIu64, separator(bits, 16), zs_reverse_5_bits(bits));
    }
    fputc(']', out);
}

/* The table's numbers have fewer than 15 digits, so these give each back. */
static void write_bias_table(FILE *out, unsigned k) {
    static const zs_bias_point NO_BIAS = {0, 0};
    const zs_bias_table table = k <= ZS_MAX_BIAS_PRECISION ? zs_bias_tables[k - ZS_MIN_PRECISION]
                                                           : (zs_bias_table){&NO_BIAS, 1};
    for (size_t i = 0; i < table.count; i++) {
        fprintf(out, "%s(%.15g, %.15g)", separator(i, 3), table.points[i].raw,
                table.points[i].bias);
    }
    fputs("]::Array(Tuple(Float64, Float64))", out);
}

static void write_alpha(FILE *out, unsigned k) {
    fprintf(out, "%.17g", zs_alpha(k));
}

static void write_refusal(FILE *out, zs_lineage lineage, unsigned k) {
    zs_error error;
    if (zs_lineage_refuse(&error, lineage, k) != ZS_OK) {
        fputs(error.text, out);
    }
}

static void write_mixed(FILE *out, unsigned k) {
    write_refusal(out, ZS_LINEAGE_MIXED, k);
}

static void write_lower_k(FILE *out, unsigned k) {
    write_refusal(out, ZS_LINEAGE_LOWER_K, k);
}

bool sql_write_constant(FILE *out, const char *name, unsigned k) {
    const struct {
        const char *name;
        uint64_t number;
        void (*write)(FILE *out, unsigned k); /* for all but whole numbers */
    } constants[] = {
        {"MURMUR", .number = ZS_MURMUR},
        {"MURMUR_BYTES", .number = ZS_MURMUR_BYTES},
        {"PRIME_0", .number = PRIME_0},
        {"PRIME_1", .number = PRIME_1},
        {"PRIME_2", .number = PRIME_2},
        {"SEED_FOR_8", .number = zs_fingerprint_seed() ^ 8 * ZS_MURMUR},
        {"SEED_BY_LENGTH", .write = write_seeds},
        {"REVERSED_5_BITS", .write = write_reversed_bits},
        {"UNMIX_FIRST", .number = ZS_UNMIX_FIRST},
        {"UNMIX_SECOND", .number = ZS_UNMIX_SECOND},
        {"LARGE", .number = ZS_LARGE},
        {"TELLING_AT_TOP", .number = ZS_TELLING_AT_TOP},
        {"TELLING_GAP", .number = ZS_TELLING_GAP},
        {"BIAS_POINTS", .number = ZS_BIAS_POINTS},
        {"K", .number = k},
        {"BUCKETS", .number = zs_bucket_count(k)},
        {"LINEAR_LIMIT", .number = (uint64_t)zs_linear_limit(k)},
        {"ALPHA", .write = write_alpha},
        {"BIAS_TABLE", .write = write_bias_table},
        {"MIXED", .write = write_mixed},
        {"LOWER_K", .write = write_lower_k},
    };
    for (size_t i = 0; i < ZS_COUNT_OF(constants); i++) {
        if (strcmp(constants[i].name, name) != 0) {
            continue;
        }
        const uint64_t number = constants[i].number;
        if (constants[i].write != NULL) {
            constants[i].write(out, k);
        } else {
            fprintf(out, number > UINT32_MAX ? "0x%016" PRIx64 : "%" PRIu64, number);
        }
        return true;
    }
    return false;
}
