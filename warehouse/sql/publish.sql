-- The published tables that come straight from the store. `given_x` is a frame that the run hands over.

-- name: stations
FROM stations ORDER BY station_id;

-- name: measurements
SELECT
    station_id, sampled_at, parameter, value, unit, censoring,
    CASE
        WHEN parameter = 'ec' AND is_doubtful THEN 'doubtful'
        WHEN (value > usual_high AND censoring IS DISTINCT FROM '<') OR (value < usual_low AND censoring IS NULL)
            THEN 'unusual'
        ELSE flag
    END AS flag,
    source_file, nullif(source_sheet, '') AS source_sheet, source_row, first_arrival
FROM standing
JOIN given_units USING (parameter)
JOIN deliveries USING (arrival)
LEFT JOIN given_usual_ranges USING (station_id, parameter)
LEFT JOIN (SELECT station_id, sampled_at, true AS is_doubtful FROM out.sample_checks WHERE check_name = 'ec_vs_model')
    USING (station_id, sampled_at);

-- name: deliveries
FROM deliveries ORDER BY arrival;

-- name: quarantine
SELECT held.* REPLACE (nullif(source_sheet, '') AS source_sheet), source_file
FROM held JOIN deliveries USING (arrival) ORDER BY arrival, source_sheet, source_row, source_column;

-- name: set_aside
SELECT aside.*, source_file FROM stored.set_aside AS aside JOIN deliveries USING (arrival) ORDER BY arrival, reason;

-- name: validations
SELECT checks.*, source_file FROM stored.validations AS checks JOIN deliveries USING (arrival) ORDER BY arrival, checked, rule;

-- name: restatements
SELECT
    station_id, sampled_at, parameter, arrival, source_file,
    value AS new_value, lag(value) OVER same_value AS old_value,
    censoring AS new_censoring, lag(censoring) OVER same_value AS old_censoring,
    lag(source_file) OVER same_value AS old_source_file
FROM contested JOIN deliveries USING (arrival)
WHERE took_over
WINDOW same_value AS (PARTITION BY station_id, sampled_at, parameter ORDER BY arrival)
QUALIFY old_source_file IS NOT NULL AND (
    old_censoring IS DISTINCT FROM new_censoring
    OR coalesce(abs(new_value - old_value) > 1e-9 * abs(old_value), old_value IS DISTINCT FROM new_value)
)
ORDER BY arrival, station_id, sampled_at, parameter;

-- name: trainings
FROM stored.trainings ORDER BY training_id, target;

-- name: models
-- A model of an earlier WQI profile is not served.
SELECT *, promotion = max(promotion) OVER (PARTITION BY target) AND definition = present AS is_champion
FROM stored.models
JOIN (SELECT target, arg_max(definition, commit) AS present FROM stored.trainings GROUP BY ALL) USING (target)
ORDER BY target, promotion;

-- name: leaderboard
SELECT *, (target, model) IN (SELECT (target, model) FROM out.models WHERE is_champion) AS is_champion
FROM stored.leaderboard SEMI JOIN (FROM out.models WHERE is_champion) USING (target)
QUALIFY training_id = max(training_id) OVER (PARTITION BY target)
ORDER BY target, rank, model;

-- name: metrics
FROM stored.metrics UNION ALL BY NAME FROM given_metrics;

-- name: source_metrics
FROM stored.source_metrics;

-- name: station_metrics
FROM stored.station_metrics;

-- name: drivers
FROM stored.drivers ORDER BY training_id, target, source, share DESC;
