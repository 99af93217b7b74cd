/*
 * Reading a function's arguments in whatever type they arrive.
 *
 * Up to 26.5 a server sends a column in its own type, whatever the function declares. Later ones
 * cast it to the declared type, which can change a value: 1.5 becomes 1, and a FixedString loses
 * its trailing zeros. A cast to Dynamic changes nothing, and sends each value with its own type.
 * So an argument whose exact type matters, such as an id, is declared Dynamic.
 */
#ifndef UDF_ARGUMENTS_H
#define UDF_ARGUMENTS_H

#include "udf/types.h"

/* What a function asks of one argument. In its type names, '#' stands for K. */
typedef struct udf_parameter {
    const char *name;
    const char *declared_type; /* the type that the XML registers */
    const char *plain_type;    /* the type that is assumed in plain RowBinary, which names none */
    unsigned kinds;            /* the udf_kind bits of the values that it takes, beside NULL */
    bool array;                /* whether those values come in an array */
    int32_t hashed_as;         /* for ids: the BigQuery type whose hash they get */
    const char *remedy;        /* what to tell a caller who passes anything else */
} udf_parameter;

/* A parameter, bound to the type in which the current chunk sends it. */
typedef struct udf_argument {
    const udf_parameter *parameter;
    udf_type type;
    bool array; /* as in the parameter; false in the copy that stands for an array's elements */
    unsigned k; /* the function's K, which a state must have */
} udf_argument;

/* One value that was read. Whichever fields do not apply to it are zero. */
typedef struct udf_value {
    bool null;
    zs_bytes bytes; /* a string or a state; valid until the next read */
    int64_t integer;
} udf_value;

/* A function whose other arguments are constant is called on a LowCardinality column's dictionary.
 * That has 0 or '', and NULL if the type does, whether or not a row holds them, and nothing in the
 * request shows it. Where such a value can have no safe meaning, its refusal says this. */
#define UDF_UNHELD "(a LowCardinality column can send one that no row holds)"

/* Refuses a type that the parameter does not take. */
ZS_MUST_USE udf_status udf_argument_bind(zs_error *error, const udf_parameter *parameter,
                                         unsigned k, zs_bytes type_name, udf_argument *argument);

ZS_MUST_USE udf_status udf_read_value(udf_input *input, const udf_argument *argument,
                                      udf_value *value);

/* Reads an array's length, which is 0 for NULL. Then call udf_read_value() with `element` that many
 * times. */
ZS_MUST_USE udf_status udf_read_array(udf_input *input, const udf_argument *argument,
                                      udf_argument *element, uint64_t *length);

#endif
