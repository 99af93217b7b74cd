-- Run udf-config/hll_count.sql first. 15 is BigQuery's default precision.
--
-- Keep it to keys and states. A row that is inserted twice would double a summed column, so a table
-- with metrics is one for zetasketch-migrate.
CREATE TABLE audience_daily
(
    dte Date,
    campaign_id Int64,
    users AggregateFunction(uniqCombined64(15), UInt64) CODEC(ZSTD(1)),
    -- Refuses states of another lineage. Without "= 1", this crashes ClickHouse 24.8.
    CONSTRAINT one_lineage CHECK hll_count_fits_p15(users) = 1
)
ENGINE = AggregatingMergeTree
PARTITION BY dte
ORDER BY (dte, campaign_id);
