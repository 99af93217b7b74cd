"""Migrates a table of BigQuery's sketches into ClickHouse. See docs/migration.md."""
