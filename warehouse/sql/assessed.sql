-- What the indices, the models and the assessments start from.

-- name: samples
WITH wide AS (
    SELECT station_id, sampled_at, {columns}, max(first_arrival) AS arrival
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
SELECT wide.*, source, river, river_km, closed::TIMESTAMP AS closed, is_held IS NOT NULL AS is_held
FROM wide JOIN stations USING (station_id) LEFT JOIN held USING (station_id, sampled_at)
ORDER BY station_id, sampled_at;

-- name: measurements
-- `sample_numbers` has the rows of the query above. Numbers in the place of texts keep the result small.
SELECT sample, place, value, CASE censoring WHEN '<' THEN -1 WHEN '>' THEN 1 ELSE 0 END::TINYINT AS bound
FROM standing JOIN sample_numbers USING (station_id, sampled_at) JOIN parameter_numbers USING (parameter)
WHERE NOT is_series;

-- name: parameters
SELECT parameter FROM stored.parameters UNION SELECT parameter FROM built_in ORDER BY ALL;

-- name: held
SELECT station_id, parameter, placed_at AS sampled_at FROM verdicts JOIN weighed USING (arrival, cell)
WHERE verdicts.outcome = 'held' AND NOT is_series AND station_id IS NOT NULL AND placed_at IS NOT NULL;
