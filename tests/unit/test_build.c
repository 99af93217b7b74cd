/* Properties of INIT and MERGE_PARTIAL. */
#include "api/context.h"
#include "hll/entries.h"
#include "table.h"

/* One in 16 has a long run of zeros, as only one in millions of real hashes has. */
static const uint64_t *random_hashes(uint64_t *seed, size_t count) {
    uint64_t *const hashes = kept(count * sizeof *hashes);
    for (size_t i = 0; i < count; i++) {
        const uint64_t dice = next_random(seed);
        const uint64_t gap = ~0ULL >> (4 + (dice >> 8) % 20) & ~0ULL << (dice >> 16) % 40;
        hashes[i] = next_random(seed) & (dice % 16 == 0 ? ~gap : ~0ULL);
    }
    return hashes;
}

static void a_merge_of_parts_is_the_whole_built_at_the_lowest_precision(void **unused) {
    (void)unused;
    zs_context *const context = new_context();
    uint64_t seed = 0;
    for (unsigned round = 0; round < 150; round++) {
        enum {
            PARTS = 4
        };
        const size_t part = 1 + next_random(&seed) % (2U << round % 13);
        const uint64_t *const hashes = random_hashes(&seed, PARTS * part);
        zs_bytes parts[PARTS];
        unsigned lowest = ZS_MAX_PRECISION;
        for (size_t i = 0; i < PARTS; i++) {
            const unsigned p = 4 + (unsigned)(next_random(&seed) % 21);
            parts[i] = init(context, ZS_TYPE_INT64, p, hashes + i * part, part);
            lowest = ZS_MIN(lowest, p);
        }
        assert_same_bytes(merge(context, parts, PARTS),
                          init(context, ZS_TYPE_INT64, lowest, hashes, PARTS * part));
    }
}

static void a_sketch_turns_dense_when_its_list_would_reach_three_quarters(void **unused) {
    (void)unused;
    zs_context *const context = new_context();
    uint64_t hashes[12];
    for (uint64_t i = 0; i < ZS_COUNT_OF(hashes); i++) {
        hashes[i] = (i + 1) << 55; /* at p = 4, a byte each of 0.75 * 16 */
    }
    zs_sketch_info info;
    assert_ok(zs_sketch_describe(context, init(context, ZS_TYPE_INT64, 4, hashes, 11), &info));
    assert_int_equal(info.representation, ZS_SPARSE);
    assert_ok(zs_sketch_describe(context, init(context, ZS_TYPE_INT64, 4, hashes, 12), &info));
    assert_int_equal(info.representation, ZS_DENSE);
}

static void every_sketch_merges_alone_into_itself(void **unused) {
    (void)unused;
    zs_context *const context = new_context();
    const table sketches = read_table("sketches.tsv.gz");
    for (size_t row = 0; row < sketches.rows; row++) {
        const zs_bytes sketch = bytes_in(sketches, row, "sketch_hex");
        assert_same_bytes(merge(context, (zs_bytes[]){{0}, sketch, {0}}, 3), sketch);
    }
}

static void a_decoded_sketch_can_be_encoded_with_the_same_buffers(void **unused) {
    (void)unused;
    const table sketches = read_table("sketches.tsv.gz");
    for (size_t row = 0; row < sketches.rows; row++) {
        zs_context *const context = zs_context_new(); /* new, so that its buffers have to grow */
        const zs_bytes bytes = bytes_in(sketches, row, "sketch_hex");
        zs_sketch sketch;
        zs_bytes again;
        assert_ok(zs_sketch_decode(&context->core, &context->sketch, bytes, &sketch));
        assert_ok(zs_entries_settle(&context->core, &sketch.hll));
        assert_ok(zs_sketch_encode(&context->core, &context->sketch, &sketch, &again));
        assert_same_bytes(again, bytes);
        zs_context_free(context);
    }
}

static void a_sketch_with_no_sparse_mode_makes_a_merge_dense(void **unused) {
    (void)unused;
    zs_context *const context = new_context();
    const table sketches = read_table("sketches.tsv.gz");
    const zs_bytes none = sketch_named(sketches, "empty_no_sparse_mode");
    const zs_bytes some = sketch_named(sketches, "range_1_5000");
    const zs_bytes merged = merge(context, (zs_bytes[]){none, some}, 2);
    assert_same_bytes(merge(context, (zs_bytes[]){some, none}, 2), merged);
    zs_sketch_info info;
    assert_ok(zs_sketch_describe(context, merged, &info));
    assert_int_equal(info.sparse_precision, 0);
    assert_int_equal(info.representation, ZS_DENSE);
    assert_same_bytes(to_state(context, merged, 15, ZS_STATE_LARGE),
                      to_state(context, some, 15, ZS_STATE_LARGE));
}

static void refused_input_leaves_the_build_as_it_was(void **unused) {
    (void)unused;
    zs_context *const context = new_context();
    const uint64_t hash = zs_hash_int64(42);
    const zs_bytes of_integers = init(context, ZS_TYPE_INT64, 15, &hash, 1);
    const zs_bytes of_strings = init(context, ZS_TYPE_STRING, 10, &hash, 1);
    zs_build_begin(context);
    assert_ok(zs_build_merge(context, of_integers));
    assert_int_equal(zs_build_merge(context, of_strings), ZS_MIXED_TYPES);
    assert_non_null(strstr(zs_error_text(context), "INT64 (8) and STRING (11)"));
    assert_int_equal(zs_build_add(context, ZS_TYPE_STRING, 10, &hash, 1), ZS_MIXED_TYPES);
    assert_int_equal(zs_build_add(context, ZS_TYPE_INT64, 3, &hash, 1), ZS_BAD_ARGUMENT);
    assert_int_equal(zs_build_add(context, ZS_TYPE_INT64, 25, &hash, 1), ZS_BAD_ARGUMENT);
    assert_int_equal(zs_build_merge(context, from_hex("deadbeef")), ZS_BAD_SKETCH);
    zs_bytes result;
    assert_ok(zs_build_finish(context, &result));
    assert_same_bytes(result, of_integers);
}

static void an_absent_type_merges_with_any(void **unused) {
    (void)unused;
    zs_context *const context = new_context();
    const uint64_t hashes[] = {1ULL << 60, 3ULL << 60};
    const zs_bytes untyped = init(context, ZS_TYPE_ABSENT, 15, hashes, 1);
    const zs_bytes typed = init(context, ZS_TYPE_NUMERIC, 15, hashes + 1, 1);
    const zs_bytes whole = init(context, ZS_TYPE_NUMERIC, 15, hashes, 2);
    assert_same_bytes(merge(context, (zs_bytes[]){untyped, typed}, 2), whole);
    assert_same_bytes(merge(context, (zs_bytes[]){typed, untyped}, 2), whole);
}

static void no_input_gives_no_sketch(void **unused) {
    (void)unused;
    zs_context *const context = new_context();
    assert_int_equal(init(context, ZS_TYPE_INT64, 15, NULL, 0).size, 0);
    assert_int_equal(merge(context, (zs_bytes[]){{0}}, 1).size, 0);
}

static void num_values_stops_at_the_largest_int64(void **unused) {
    (void)unused;
    zs_context *const context = new_context();
    const zs_bytes most = from_hex("087010ffffffffffffffff7f1802200882070b1001180f20143203b28716");
    assert_same_bytes(merge(context, (zs_bytes[]){most, most}, 2), most);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_merge_of_parts_is_the_whole_built_at_the_lowest_precision),
        cmocka_unit_test(a_sketch_turns_dense_when_its_list_would_reach_three_quarters),
        cmocka_unit_test(every_sketch_merges_alone_into_itself),
        cmocka_unit_test(a_decoded_sketch_can_be_encoded_with_the_same_buffers),
        cmocka_unit_test(a_sketch_with_no_sparse_mode_makes_a_merge_dense),
        cmocka_unit_test(refused_input_leaves_the_build_as_it_was),
        cmocka_unit_test(an_absent_type_merges_with_any),
        cmocka_unit_test(no_input_gives_no_sketch),
        cmocka_unit_test(num_values_stops_at_the_largest_int64),
    };
    return run_with_each_kernel_set(tests);
}
