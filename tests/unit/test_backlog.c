#include "api/internal.h"
#include "support.h"

static void hashes_that_waited_make_the_same_sketch(void **unused) {
    (void)unused;
    static const struct {
        size_t count;
        unsigned precision;
    } ROWS[] = {{5000, 15}, {1200000, 24}, {3, 4}, {1200000, 12}};
    zs_context *const context = new_context();
    uint64_t seed = 0;
    for (size_t row = 0; row < ZS_COUNT_OF(ROWS); row++) {
        uint64_t *const hashes = kept(ROWS[row].count * sizeof *hashes);
        for (size_t i = 0; i < ROWS[row].count; i++) {
            /* Also the first and last cells, and the highest rank. */
            hashes[i] = i < 2 ? -(uint64_t)i : next_random(&seed) >> (i % 99 == 0 ? i % 64 : 0);
        }
        const zs_bytes expected =
            init(context, ZS_TYPE_INT64, ROWS[row].precision, hashes, ROWS[row].count);

        zs_build_begin(context);
        for (size_t i = 0; i < ROWS[row].count; i++) {
            assert_ok(zs_build_hold(context, &hashes[i], 1));
        }
        assert_ok(zs_build_add_held(context, ZS_TYPE_INT64, ROWS[row].precision));
        zs_bytes actual;
        assert_ok(zs_build_finish(context, &actual));
        assert_same_bytes(actual, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(hashes_that_waited_make_the_same_sketch)};
    return run_with_each_kernel_set(tests);
}
