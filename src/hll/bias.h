/* The measured bias of HyperLogLog's raw estimate. */
#ifndef ZS_HLL_BIAS_H
#define ZS_HLL_BIAS_H

#include <zetasketch/zetasketch.h>

enum {
    ZS_MAX_BIAS_PRECISION = 18,
    ZS_BIAS_POINTS = 6 /* the nearest so many give an estimate's bias */
};

typedef struct zs_bias_point {
    double raw;
    double bias;
} zs_bias_point;

typedef struct zs_bias_table {
    const zs_bias_point *points; /* by ascending raw estimate */
    size_t count;
} zs_bias_table;

/* One for each precision from ZS_MIN_PRECISION up. */
extern const zs_bias_table zs_bias_tables[ZS_MAX_BIAS_PRECISION - ZS_MIN_PRECISION + 1];

#endif
