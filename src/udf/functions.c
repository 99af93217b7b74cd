#include "udf/functions.h"

#include "base/bytes.h"
#include "udf/handlers.h"

#include <stdio.h>

#define STATE_TYPE "AggregateFunction(uniqCombined64(#), UInt64)"
#define SKETCH_TYPE "Nullable(String)"
#define STRINGS (UDF_STRING | UDF_FIXED_STRING)
#define INTEGERS (UDF_SIGNED | UDF_UNSIGNED)

static const udf_parameter SKETCH = {
    .name = "sketch",
    .declared_type = SKETCH_TYPE,
    .plain_type = "String",
    .kinds = STRINGS,
    .remedy = "pass a String that holds a sketch as bytes, hex or base64",
};

static const udf_parameter SKETCHES = {
    .name = "sketches",
    .declared_type = "Array(" SKETCH_TYPE ")",
    .plain_type = "Array(String)",
    .kinds = STRINGS,
    .array = true,
    .remedy = "pass an array of Strings, such as groupArray(sketch)",
};

static const udf_parameter STATE = {
    .name = "state",
    .declared_type = STATE_TYPE,
    .plain_type = STATE_TYPE,
    .kinds = UDF_STATE | STRINGS,
    .remedy = "pass a uniqCombined64 state over UInt64 whose K is this function's",
};

static const udf_parameter TYPE_NAME = {
    .name = "type",
    .declared_type = "Nullable(String)",
    .plain_type = "String",
    .kinds = STRINGS,
    .remedy = "pass the name of a BigQuery type, such as 'INT64'",
};

static const udf_parameter STRING_ID = {
    .name = "id",
    .declared_type = "Dynamic",
    .plain_type = "String",
    .kinds = STRINGS,
    .hashed_as = ZS_TYPE_STRING,
    .remedy = "pass the String that BigQuery hashed, such as toString(id), or use the int64 "
              "function if it hashed an INT64",
};

static const udf_parameter INT64_ID = {
    .name = "id",
    .declared_type = "Dynamic",
    .plain_type = "Int64",
    .kinds = INTEGERS,
    .hashed_as = ZS_TYPE_INT64,
    .remedy = "pass the integer that BigQuery hashed, such as toInt64(id), or use the string "
              "function if it hashed a STRING",
};

/* Dynamic, and not Array(Dynamic): that has a tag for each element, and fails on [] up to 26.9. */
static const udf_parameter STRING_IDS = {
    .name = "ids",
    .declared_type = "Dynamic",
    .plain_type = "Array(String)",
    .kinds = STRINGS,
    .array = true,
    .hashed_as = ZS_TYPE_STRING,
    .remedy = "pass an array of Strings, or use zetasketch_init_int64 for integers",
};

static const udf_parameter INT64_IDS = {
    .name = "ids",
    .declared_type = "Dynamic",
    .plain_type = "Array(Int64)",
    .kinds = INTEGERS,
    .array = true,
    .hashed_as = ZS_TYPE_INT64,
    .remedy = "pass an array of integers, or use zetasketch_init_string for Strings",
};

static const udf_parameter PRECISION = {
    .name = "precision",
    .declared_type = "Dynamic",
    .plain_type = "UInt8",
    .kinds = INTEGERS,
    .remedy = "pass an integer from 4 to 24",
};

static const udf_parameter STATE_K = {
    .name = "k",
    .declared_type = "Int64",
    .plain_type = "UInt8",
    .kinds = INTEGERS,
    .remedy = "pass an integer from 12 to 20",
};

static const udf_parameter DUMMY = {
    .name = "dummy",
    .declared_type = "UInt8",
    .plain_type = "UInt8",
    .kinds = INTEGERS,
    .remedy = "pass the column dummy of system.one",
};

static const udf_function FUNCTIONS[] = {
    {
        .name = "zetasketch_to_uniq_combined64_p#",
        .summary = "A sketch as a LARGE state",
        .parameters = {&SKETCH},
        .return_type = STATE_TYPE,
        .handler = udf_to_state,
    },
    {
        .name = "zetasketch_to_uniq_combined64_p#_compact",
        .summary = "A sketch as the smallest state that loses nothing",
        .parameters = {&SKETCH},
        .return_type = STATE_TYPE,
        .handler = udf_to_state,
        .form = ZS_STATE_COMPACT,
    },
    {
        .name = "zetasketch_to_uniq_combined64_p#_or_empty",
        .summary = "A sketch as a LARGE state; a bad one as the empty state",
        .parameters = {&SKETCH},
        .return_type = STATE_TYPE,
        .handler = udf_to_state,
        .or_empty = true,
    },
    {
        .name = "zetasketch_to_uniq_combined64_p#_compact_or_empty",
        .summary = "A sketch as the smallest state; a bad one as the empty state",
        .parameters = {&SKETCH},
        .return_type = STATE_TYPE,
        .handler = udf_to_state,
        .form = ZS_STATE_COMPACT,
        .or_empty = true,
    },
    {
        .name = "zetasketch_error_p#",
        .summary = "Why a sketch cannot be converted, or ''",
        .parameters = {&SKETCH},
        .return_type = "String",
        .handler = udf_error,
    },
    {
        .name = "zetasketch_key_string_p#",
        .summary = "A STRING or BYTES id as input for uniqCombined64State(K)",
        .parameters = {&STRING_ID},
        .return_type = "UInt64",
        .handler = udf_key,
    },
    {
        .name = "zetasketch_key_int64_p#",
        .summary = "An INT64 id as input for uniqCombined64State(K)",
        .parameters = {&INT64_ID},
        .return_type = "UInt64",
        .handler = udf_key,
    },
    {
        .name = "zetasketch_count_p#",
        .summary = "BigQuery's estimate of a state",
        .parameters = {&STATE},
        .return_type = "UInt64",
        .handler = udf_count,
    },
    {
        .name = "uniq_combined64_to_zetasketch_p#",
        .summary = "A state as a sketch of a BigQuery type",
        .parameters = {&STATE, &TYPE_NAME},
        .return_type = SKETCH_TYPE,
        .handler = udf_to_sketch,
    },
    {
        .name = "zetasketch_info",
        .summary = "A sketch's precisions, value type, representation and num_values",
        .parameters = {&SKETCH},
        .return_type = "Tuple(precision UInt8, sparse_precision UInt8, value_type String, "
                       "representation String, num_values Int64)",
        .handler = udf_info,
    },
    {
        .name = "zetasketch_extract",
        .summary = "HLL_COUNT.EXTRACT",
        .parameters = {&SKETCH},
        .return_type = "UInt64",
        .handler = udf_extract,
    },
    {
        .name = "zetasketch_audit",
        .summary = "What a migration checks: a sketch's faults, and the digest of its state",
        .parameters = {&STATE_K, &SKETCH},
        .return_type = "Tuple(error String, precision UInt8, value_type String, estimate UInt64, "
                       "state_bytes UInt32, digest UInt64)",
        .handler = udf_audit,
    },
    {
        .name = "zetasketch_fault",
        .summary = "0 for a sound sketch, 1 for a value that is none, and 2 for a damaged one",
        .parameters = {&SKETCH},
        .return_type = "UInt64",
        .handler = udf_fault,
    },
    {
        .name = "zetasketch_merge_partial",
        .summary = "HLL_COUNT.MERGE_PARTIAL",
        .parameters = {&SKETCHES},
        .return_type = SKETCH_TYPE,
        .handler = udf_merge_partial,
    },
    {
        .name = "zetasketch_init_string",
        .summary = "HLL_COUNT.INIT of STRING or BYTES",
        .parameters = {&STRING_IDS, &PRECISION},
        .return_type = SKETCH_TYPE,
        .handler = udf_init,
    },
    {
        .name = "zetasketch_init_int64",
        .summary = "HLL_COUNT.INIT of INT64",
        .parameters = {&INT64_IDS, &PRECISION},
        .return_type = SKETCH_TYPE,
        .handler = udf_init,
    },
    {
        .name = "zetasketch_version",
        .summary = "The version of the binary that answers",
        .parameters = {&DUMMY},
        .return_type = "String",
        .handler = udf_version,
        .per_replica = true,
    },
};

const udf_function *udf_function_at(size_t index) {
    return index < ZS_COUNT_OF(FUNCTIONS) ? &FUNCTIONS[index] : NULL;
}

bool udf_function_has_k(const udf_function *function) {
    return strchr(function->name, '#') != NULL;
}

const char *udf_fill_k(const char *pattern, unsigned k, char filled[UDF_NAME_SIZE]) {
    const int before = (int)strcspn(pattern, "#");
    if (pattern[before] == '\0') {
        snprintf(filled, UDF_NAME_SIZE, "%s", pattern);
    } else {
        snprintf(filled, UDF_NAME_SIZE, "%.*s%u%s", before, pattern, k, pattern + before + 1);
    }
    return filled;
}

static udf_call call_of(const udf_function *function, unsigned k) {
    udf_call call = {.function = function, .k = k};
    udf_fill_k(function->name, k, call.name);
    return call;
}

bool udf_call_named(const char *name, udf_call *call) {
    for (size_t i = 0; i < ZS_COUNT_OF(FUNCTIONS); i++) {
        for (unsigned k = ZS_MIN_K; k <= ZS_MAX_K; k++) {
            *call = call_of(&FUNCTIONS[i], k);
            if (strcmp(call->name, name) == 0) {
                return true;
            }
        }
    }
    return false;
}

udf_call udf_converter_call(unsigned k, zs_state_form form) {
    const udf_function *function = FUNCTIONS;
    while (function->handler != udf_to_state || function->form != form || function->or_empty) {
        function++;
    }
    return call_of(function, k);
}
