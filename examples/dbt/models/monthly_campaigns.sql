-- A row for each month and campaign. It keeps the state, so its rows can be merged further.
--
-- A run builds the model's last month again, and any later ones, and replaces their partitions.
-- After a correction of an earlier month, run it with --full-refresh.
{{ config(
    materialized='incremental',
    incremental_strategy='insert_overwrite',
    engine='MergeTree',
    partition_by='month',
    order_by='(month, campaign_id)',
    settings={'allow_nullable_key': 1}
) }}

SELECT
    toStartOfMonth(assumeNotNull(a.dte)) AS month,
    a.campaign_id AS campaign_id,
    hll_count_merge_partial_p15(a.users) AS users,
    sum(a.impressions) AS impressions
FROM {{ source('migrated', 'audience') }} AS a
WHERE a.dte IS NOT NULL
{% if is_incremental() %}
    AND a.dte >= (SELECT max(month) FROM {{ this }})
{% endif %}
GROUP BY month, campaign_id
