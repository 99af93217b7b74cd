-- Converts each later load of the staging table as it arrives.
--
-- The view runs with the settings of the INSERT that feeds it, so give a large load those of
-- backfill.sql. A bad sketch fails the load, and may leave some of its rows in either table.
CREATE MATERIALIZED VIEW audience_daily_convert TO audience_daily AS
SELECT dte, campaign_id, zetasketch_to_uniq_combined64_p15_compact(sketch) AS users
FROM audience_daily_raw
-- A state does not record its ids' type, and 42 and '42' would count as two users.
WHERE NOT throwIf(tupleElement(zetasketch_info(sketch), 'value_type') NOT IN ('INT64', ''),
                  'a sketch is of another value type than INT64');
