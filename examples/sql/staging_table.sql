-- The export as it is. `sketch` holds raw bytes, base64 or hex: the functions read all three.
CREATE TABLE audience_daily_raw
(
    dte Date,
    campaign_id Int64,
    sketch Nullable(String)
)
ENGINE = MergeTree
ORDER BY (dte, campaign_id);
