/* The second back end: HLL_COUNT in ClickHouse's own SQL, for servers that run no binary. The .sql
 * files beside this one have the steps, and the C code lends them its constants and tables. */
#ifndef SQL_SQL_H
#define SQL_SQL_H

#include <stdint.h>
#include <stdio.h>

/* Prints the statements that make the functions. Bit K of `precisions` is set for each K. */
void sql_write_functions(FILE *out, uint32_t precisions);

#endif
