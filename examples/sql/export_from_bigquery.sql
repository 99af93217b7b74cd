-- Run in BigQuery. The * becomes a file number. Export into an empty folder: overwrite does not
-- remove the further files of an earlier, larger export.
--
-- Parquet keeps every type. For another format, replace the format and the compression:
--   format = 'AVRO', compression = 'SNAPPY', use_avro_logical_types = true
--   format = 'JSON', compression = 'GZIP'
--   format = 'CSV', compression = 'GZIP', header = true
--
-- EXPORT DATA refuses a wildcard table (events_*), so copy such rows into one table first.
EXPORT DATA OPTIONS (
    uri = 'gs://my-bucket/audience_daily/part-*.parquet',
    format = 'PARQUET',
    compression = 'SNAPPY',
    overwrite = true
) AS
SELECT * FROM my_dataset.audience_daily;
