-- What the indices, the models and the assessments start from.

-- name: samples
WITH wide AS (
    SELECT
        station_id, sampled_at, {columns},
        coalesce(bit_or(CASE censoring WHEN '<' THEN 1 << place END), 0) AS below,
        coalesce(bit_or(CASE censoring WHEN '>' THEN 1 << place END), 0) AS above,
        max(first_arrival) AS arrival
    FROM (
        SELECT
            *, list_position({codes}, parameter) - 1 AS place,
            CASE censoring WHEN '<' THEN value * {share} ELSE value END AS working
        FROM standing WHERE NOT is_series
    )
    GROUP BY ALL
),
held AS (
    SELECT DISTINCT station_id, placed_at AS sampled_at, true AS is_held FROM judged_readings
    WHERE outcome = 'held' AND list_contains({codes}, parameter)
        AND (arrival, cell) IN (SELECT (arrival, cell) FROM verdicts WHERE outcome = 'held')
)
SELECT wide.*, source, closed::TIMESTAMP AS closed, is_held IS NOT NULL AS is_held
FROM wide JOIN stations USING (station_id) LEFT JOIN held USING (station_id, sampled_at)
ORDER BY station_id, sampled_at;
