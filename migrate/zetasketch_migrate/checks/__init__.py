"""The comparisons that decide whether a table is right."""
