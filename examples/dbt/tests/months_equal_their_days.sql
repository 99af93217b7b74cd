-- The months whose users or impressions in the model are not those of the source. Expect none.
SELECT month
FROM
(
    SELECT
        toStartOfMonth(assumeNotNull(a.dte)) AS month,
        hll_count_merge_p15(a.users) AS user_count,
        sum(a.impressions) AS total
    FROM {{ source('migrated', 'audience') }} AS a
    WHERE a.dte IS NOT NULL
    GROUP BY month

    UNION ALL

    SELECT month, hll_count_merge_p15(m.users), sum(m.impressions)
    FROM {{ ref('monthly_campaigns') }} AS m
    GROUP BY month
)
-- Events may have arrived since the model was built.
WHERE month < toStartOfMonth(now('UTC'))
GROUP BY month
HAVING count() != 2 OR uniqExact((user_count, total)) != 1
