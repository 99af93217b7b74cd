-- Converts all of the staging table. It adds users, and never takes any out.
INSERT INTO audience_daily
SELECT dte, campaign_id, zetasketch_to_uniq_combined64_p15_compact(sketch)
FROM audience_daily_raw
-- A state does not record its ids' type, and 42 and '42' would count as two users.
WHERE NOT throwIf(tupleElement(zetasketch_info(sketch), 'value_type') NOT IN ('INT64', ''),
                  'a sketch is of another value type than INT64')
SETTINGS
    -- Joining blocks, or merging their rows, copies every state a register at a time.
    min_insert_block_size_rows = 0,
    min_insert_block_size_bytes = 0,
    optimize_on_insert = 0,
    -- So each block becomes parts as it is, and its size is set in bytes.
    preferred_block_size_bytes = 33554432,
    -- A replicated table would drop a block that it has seen before, even if you have deleted it.
    insert_deduplicate = 0,
    -- Each day is a partition, and by default a block with more than 100 of them fails.
    max_partitions_per_insert_block = 0;
