#include "hll/estimate.h"

#include "hll/bias.h"

#include <math.h>

static double linear_count(double buckets, double empty_buckets) {
    return buckets * log(buckets / empty_buckets);
}

double zs_linear_limit(unsigned precision) {
    static const double LIMITS[] = {10,   20,   40,    80,    220,   400,    900,   1800,
                                    3100, 6500, 11500, 20000, 50000, 120000, 350000};
    return precision <= ZS_MAX_BIAS_PRECISION ? LIMITS[precision - ZS_MIN_PRECISION]
                                              : 2.5 * (double)zs_bucket_count(precision);
}

double zs_alpha(unsigned precision) {
    static const double SMALLEST[] = {0.673101517, 0.697121585, 0.709209798};
    return precision <= 6 ? SMALLEST[precision - ZS_MIN_PRECISION]
                          : 0.7213 / (1 + 1.079 / (double)zs_bucket_count(precision));
}

/* The mean of the nearest measured biases, weighted by 1 / distance^2; 0 outside the table. */
static double bias(double raw, unsigned precision) {
    if (precision > ZS_MAX_BIAS_PRECISION) {
        return 0;
    }
    const zs_bias_table table = zs_bias_tables[precision - ZS_MIN_PRECISION];
    const zs_bias_point *const points = table.points;
    if (raw < points[0].raw || raw > points[table.count - 1].raw) {
        return 0;
    }
    size_t above = 0;
    while (points[above].raw < raw) {
        above++;
    }
    if (points[above].raw == raw) {
        return points[above].bias;
    }
    size_t below = above; /* the points from `below` up to `above` are taken */
    double sum = 0;
    double weights = 0;
    for (int taken = 0; taken < ZS_BIAS_POINTS; taken++) {
        const bool downward = above == table.count ||
                              (below > 0 && raw - points[below - 1].raw <= points[above].raw - raw);
        const zs_bias_point point = downward ? points[--below] : points[above++];
        const double weight = 1 / ((point.raw - raw) * (point.raw - raw));
        sum += weight * point.bias;
        weights += weight;
    }
    return sum / weights;
}

static double dense_estimate(const uint32_t buckets[ZS_RANKS], unsigned precision) {
    const double m = (double)zs_bucket_count(precision);
    if (buckets[0] > 0) {
        const double linear = linear_count(m, buckets[0]);
        if (linear <= zs_linear_limit(precision)) {
            return linear;
        }
    }
    double sum = 0; /* of 2^-rank */
    for (unsigned rank = ZS_RANKS; rank-- > 0;) {
        sum = sum / 2 + buckets[rank];
    }
    const double raw = zs_alpha(precision) * m * m / sum;
    return raw - bias(raw, precision);
}

static size_t distinct_indexes(const zs_hll *hll) {
    const unsigned shift = 32 - hll->sparse_precision;
    uint32_t distinct = 1;
    for (size_t i = 1; i < hll->entry_count; i++) {
        distinct += (hll->entries[i] ^ hll->entries[i - 1]) >> shift != 0;
    }
    return distinct;
}

/* Half up, and at most BigQuery's largest INT64: registers of all top ranks estimate more. */
static uint64_t rounded(double estimate) {
    return estimate < 0x1p63 ? (uint64_t)(estimate + 0.5) : INT64_MAX;
}

zs_status zs_hll_estimate(zs_core *core, const zs_hll *hll, uint64_t *estimate) {
    *estimate = 0;
    if (zs_hll_is_empty(hll)) {
        return ZS_OK;
    }
    if (hll->form == ZS_HLL_SPARSE) {
        const size_t indexes = zs_bucket_count(hll->sparse_precision);
        const size_t unused = indexes - distinct_indexes(hll);
        if (unused > 0) { /* a list that holds every index is beyond linear counting */
            *estimate = rounded(linear_count((double)indexes, (double)unused));
            return ZS_OK;
        }
    }
    uint32_t buckets[ZS_RANKS];
    ZS_TRY(zs_hll_histogram(core, hll, buckets));
    *estimate = rounded(dense_estimate(buckets, hll->precision));
    return ZS_OK;
}
