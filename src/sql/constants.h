#ifndef SQL_CONSTANTS_H
#define SQL_CONSTANTS_H

#include <stdbool.h>
#include <stdio.h>

/* Prints what {NAME} stands for in the .sql files. False if there is no such name. */
bool sql_write_constant(FILE *out, const char *name, unsigned k);

#endif
