"""New events, which a materialized view counts into a table beside the history."""
