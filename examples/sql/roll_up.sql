-- Distinct users per campaign and month: HLL_COUNT.MERGE(sketch) in BigQuery. Always merge, also
-- for a single key, since its rows may still be in several parts.
SELECT
    toStartOfMonth(dte) AS month,
    campaign_id,
    -- ClickHouse's estimator, which needs no UDF.
    uniqCombined64Merge(15)(users) AS clickhouse_estimate,
    -- BigQuery's estimator, on the same registers.
    zetasketch_count_p15(uniqCombined64MergeState(15)(users)) AS bigquery_estimate
FROM audience_daily
GROUP BY month, campaign_id
ORDER BY month, campaign_id;
