#include "udf/arguments.h"

#include "api/internal.h"
#include "base/bytes.h"

#include <stdio.h>

static bool takes(const udf_argument *argument, udf_type type) {
    const unsigned open_kinds = UDF_NOTHING | UDF_DYNAMIC;
    /* A bare NULL may stand for an array, and a Dynamic value is judged again by its own tag. */
    if (!type.array && (type.kind & open_kinds) != 0) {
        return true;
    }
    const bool has_right_size = type.kind == UDF_STATE
                                    ? type.size == argument->k
                                    : type.kind != UDF_FIXED_STRING || type.size > 0;
    return type.array == argument->array &&
           (type.kind & (argument->parameter->kinds | open_kinds)) != 0 && has_right_size;
}

static udf_status refuse_type(zs_error *error, const udf_argument *argument, zs_bytes type_name) {
    return ZS_FAIL(error, UDF_REFUSED, "argument '%s' cannot be of type %.*s; %s",
                   argument->parameter->name, (int)ZS_MIN(type_name.size, 120U),
                   (const char *)type_name.data, argument->parameter->remedy);
}

__attribute__((cold)) static udf_status refuse_tag(zs_error *error, const udf_argument *argument,
                                                   const char *name, bool array) {
    char whole[64];
    const int size = snprintf(whole, sizeof whole, array ? "Array(%s)" : "%s", name);
    return refuse_type(error, argument, (zs_bytes){(uint8_t *)whole, (size_t)size});
}

udf_status udf_argument_bind(zs_error *error, const udf_parameter *parameter, unsigned k,
                             zs_bytes type_name, udf_argument *argument) {
    *argument = (udf_argument){parameter, udf_type_named(type_name), parameter->array, k};
    return takes(argument, argument->type) ? UDF_OK : refuse_type(error, argument, type_name);
}

/* The type of the next value: its own if the argument is Dynamic. A NULL there is a bare tag. */
static inline udf_status read_type(udf_input *input, const udf_argument *argument, udf_type *type) {
    *type = argument->type;
    while (type->kind == UDF_DYNAMIC && !type->array) {
        const char *name = NULL;
        UDF_TRY(udf_read_type_tag(input, type, &name));
        if (!takes(argument, *type)) {
            return refuse_tag(input->error, argument, name, type->array);
        }
    }
    return UDF_OK;
}

static udf_status read_null_flag(udf_input *input, bool *null) {
    uint8_t flag = 0;
    UDF_TRY(udf_read_byte(input, &flag));
    if (flag > 1) {
        return ZS_FAIL(input->error, UDF_BROKEN,
                       "a NULL flag in the request is %u; " UDF_REGISTER_AGAIN, flag);
    }
    *null = flag == 1;
    return UDF_OK;
}

/* Every width gives the INT64 of the same value, or an error if there is none. */
static udf_status read_integer(udf_input *input, const udf_argument *argument, udf_type type,
                               int64_t *integer) {
    zs_bytes bytes;
    UDF_TRY(udf_read_bytes(input, type.size, &bytes));
    const bool negative = type.kind == UDF_SIGNED && bytes.data[bytes.size - 1] >= 0x80;
    uint64_t bits = zs_load_short(bytes.data, ZS_MIN(bytes.size, 8U));
    if (negative && bytes.size < 8) {
        bits |= UINT64_MAX << 8 * bytes.size;
    }
    *integer = (int64_t)bits;
    bool fits = (*integer < 0) == negative;
    for (size_t i = 8; i < bytes.size; i++) {
        fits = fits && bytes.data[i] == (negative ? 0xff : 0);
    }
    if (!fits) {
        return ZS_FAIL(
            input->error, UDF_REFUSED,
            "argument '%s' holds an integer outside the range of INT64; pass it as BigQuery held "
            "it: toInt64(x) if wrapped around, or toString(x) to the string function",
            argument->parameter->name);
    }
    return UDF_OK;
}

/* A state has no length before it, so its own first bytes must tell where it ends. */
static udf_status read_state(udf_input *input, unsigned k, zs_bytes *state) {
    for (;;) {
        const zs_bytes unread = udf_input_unread(input);
        size_t size = 0;
        UDF_TRY(udf_status_of(zs_state_extent(input->error, unread, k, &size)));
        if (size <= unread.size) {
            return udf_read_bytes(input, size, state);
        }
        UDF_TRY(udf_input_demand(input, size));
    }
}

udf_status udf_read_value(udf_input *input, const udf_argument *argument, udf_value *value) {
    *value = (udf_value){0};
    udf_type type;
    UDF_TRY(read_type(input, argument, &type));
    if (type.nullable) {
        UDF_TRY(read_null_flag(input, &value->null));
    }
    if (value->null || type.kind == UDF_NOTHING) {
        value->null = true;
        return UDF_OK;
    }
    switch (type.kind) {
    case UDF_STRING:
        return udf_read_string(input, &value->bytes);
    case UDF_FIXED_STRING:
        return udf_read_bytes(input, type.size, &value->bytes);
    case UDF_STATE:
        return read_state(input, argument->k, &value->bytes);
    default:
        return read_integer(input, argument, type, &value->integer);
    }
}

udf_status udf_read_array(udf_input *input, const udf_argument *argument, udf_argument *element,
                          uint64_t *length) {
    *element = *argument;
    *length = 0;
    UDF_TRY(read_type(input, argument, &element->type));
    if (!element->type.array) { /* only a bare NULL gets here */
        bool null = false;
        return element->type.nullable ? read_null_flag(input, &null) : UDF_OK;
    }
    element->array = false;
    element->type.array = false;
    UDF_TRY(udf_read_varint(input, length));
    if (element->type.kind == UDF_NOTHING && !element->type.nullable) {
        *length = 0; /* such elements take no bytes, and there is nothing in them to skip */
    }
    return UDF_OK;
}
