-- In place of target_table.sql, on a cluster named my_cluster. The other files then run
-- unchanged on the one server that holds the staging table. Run hll_count.sql on every replica.
--
-- Keep the columns and the constraint the same as in target_table.sql.
CREATE TABLE audience_daily_local ON CLUSTER my_cluster
(
    dte Date,
    campaign_id Int64,
    users AggregateFunction(uniqCombined64(15), UInt64) CODEC(ZSTD(1)),
    CONSTRAINT one_lineage CHECK hll_count_fits_p15(users) = 1
)
ENGINE = ReplicatedAggregatingMergeTree('/clickhouse/tables/{shard}/{database}/{table}', '{replica}')
PARTITION BY dte
ORDER BY (dte, campaign_id);

-- A campaign stays on one shard, so that the rows of a key can merge.
--
-- Run the backfill with --distributed_foreground_insert=1, or it returns before the shards have
-- the rows. Before counting, run:
--   SYSTEM SYNC REPLICA ON CLUSTER my_cluster audience_daily_local
CREATE TABLE audience_daily ON CLUSTER my_cluster AS audience_daily_local
ENGINE = Distributed(my_cluster, currentDatabase(), audience_daily_local, cityHash64(campaign_id));
