#include "state/lineage.h"

zs_lineage zs_lineage_of(zs_evidence evidence) {
    if (evidence.misfitting > 0) {
        return evidence.fitting > 0 ? ZS_LINEAGE_MIXED : ZS_LINEAGE_NATIVE;
    }
    return evidence.at_top >= ZS_TELLING_AT_TOP && evidence.below_top == 0 ? ZS_LINEAGE_LOWER_K
                                                                           : ZS_LINEAGE_BIGQUERY;
}

zs_status zs_lineage_refuse(zs_error *error, zs_lineage lineage, unsigned k) {
    static const char *const CAUSES[] = {
        [ZS_LINEAGE_NATIVE] = "is of another lineage: its ids were not hashed as in BigQuery, so "
                              "its users would count twice there",
        [ZS_LINEAGE_MIXED] = "mixes lineages: some of its ids were added with no key, or with the "
                             "key of a higher K, so users count twice",
        [ZS_LINEAGE_LOWER_K] = "has an impossible number of ids at the highest rank: they were "
                               "added with the key of a lower K, so its count is too high",
    };
    return ZS_FAIL(error, ZS_OTHER_LINEAGE,
                   "state %s; build those rows again from sketches, or with "
                   "hll_count_init_int64_p%u or hll_count_init_string_p%u",
                   CAUSES[lineage], k, k);
}
