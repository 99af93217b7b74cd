-- Run in BigQuery. The * becomes a file number. Export into an empty folder: overwrite does not
-- remove the further files of an earlier, larger export.
--
-- Parquet keeps every type. For another format, replace the format and the compression:
--   format = 'AVRO', compression = 'SNAPPY', use_avro_logical_types = true
--   format = 'JSON', compression = 'GZIP'
--   format = 'CSV', compression = 'GZIP', header = true
--
-- zetasketch_day_rows gives each row the number of rows of its day, so that the migration can
-- refuse a day that has too few or too many. Put your day column in the place of dte, both times.
-- For a TIMESTAMP, write DATE(column), with the plan's time_zone if it has one. A WHERE on anything
-- but the day belongs in both queries.
--
-- A table that is partitioned by ingestion time has its day in no column that * gives. In the place
-- of my_dataset.audience_daily, write both times:
--   (SELECT _PARTITIONDATE AS dte, * FROM my_dataset.audience_daily)
--
-- EXPORT DATA refuses a wildcard table (events_*), so copy such rows into one table first.
EXPORT DATA OPTIONS (
    uri = 'gs://my-bucket/audience_daily/part-*.parquet',
    format = 'PARQUET',
    compression = 'SNAPPY',
    overwrite = true
) AS
SELECT t.*, d.zetasketch_day_rows
FROM my_dataset.audience_daily AS t
JOIN (
    SELECT IFNULL(CAST(dte AS STRING), '') AS day_text, COUNT(*) AS zetasketch_day_rows
    FROM my_dataset.audience_daily
    GROUP BY day_text
) AS d ON IFNULL(CAST(t.dte AS STRING), '') = d.day_text;
