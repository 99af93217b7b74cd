"""Talking to ClickHouse, embedded or over HTTP. Nothing here knows of a migration."""
