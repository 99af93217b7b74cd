/* What each SQL function does with a row. */
#ifndef UDF_HANDLERS_H
#define UDF_HANDLERS_H

#include "udf/functions.h"

/* Of one sketch: sketch_handlers.c */
udf_handler udf_to_state;
udf_handler udf_error;
udf_handler udf_info;
udf_handler udf_extract;
udf_handler udf_audit;
udf_handler udf_fault;

/* Of one state: state_handlers.c */
udf_handler udf_count;
udf_handler udf_to_sketch;

/* Of ids and arrays: build_handlers.c */
udf_handler udf_key;
udf_handler udf_init;
udf_handler udf_merge_partial;

/* Of nothing: worker.c */
udf_handler udf_version;

#endif
