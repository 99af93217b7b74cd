"""Comparing a migrated table with its source, for a person to sign."""
