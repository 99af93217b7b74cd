/* Every kernel set takes the states that the model takes, and the way back to a sketch keeps their
 * registers and their estimate. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const zs_bytes state = {data, size};
    uint8_t promoted[FUZZ_STATE_SIZE];
    const zs_bytes large = {promoted, model_promote(state, FUZZ_K, promoted)};

    zs_context *context = NULL;
    for (size_t i = 0; (context = context_at(i)) != NULL; i++) {
        uint64_t estimate = 0;
        const zs_status counted = zs_state_estimate(context, state, FUZZ_K, &estimate);
        REQUIRE(large.size > 0 ? counted == ZS_OK || counted == ZS_OTHER_LINEAGE
                               : counted == ZS_BAD_STATE);

        zs_bytes sketch;
        const zs_status written =
            zs_state_to_sketch(context, state, FUZZ_K, ZS_TYPE_INT64, &sketch);
        if (written != ZS_OK) {
            REQUIRE(written == (counted == ZS_OK ? ZS_OTHER_LINEAGE : counted));
            continue;
        }
        uint64_t again = 0;
        REQUIRE(zs_sketch_estimate(context, sketch, &again) == ZS_OK && again == estimate);
        require_converts_to(context, sketch, large);
    }
    return 0;
}
