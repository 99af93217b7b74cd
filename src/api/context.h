/* What a context holds. The files beside this one join the two codecs into the public calls. */
#ifndef ZS_API_CONTEXT_H
#define ZS_API_CONTEXT_H

#include "hll/backlog.h"
#include "sketch/sketch.h"

typedef struct zs_build {
    zs_union set;
    zs_backlog held;
    int32_t value_type;
    int64_t num_values;
} zs_build;

struct zs_context {
    zs_core core;
    zs_sketch_buffers sketch;
    zs_buffer decoded_state; /* the registers or entries of the state that was last read */
    zs_buffer audited_state; /* the bytes of the state that an audit takes its digest of */
    zs_build build;
};

#endif
