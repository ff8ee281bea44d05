-- What daily estimates and loads start from, and which of the stored ones count.

-- name: discharge
-- A gauge's own daily mean comes before that of its single readings.
SELECT
    station_id, sampled_at::DATE AS date,
    coalesce(favg(value) FILTER (statistic = 'mean'), favg(value) FILTER (statistic IS NULL)) AS discharge
FROM standing WHERE is_series AND parameter = 'discharge' AND censoring IS NULL
GROUP BY ALL HAVING discharge IS NOT NULL ORDER BY ALL;

-- name: measurements
SELECT station_id, parameter, sampled_at, value, censoring FROM standing
WHERE NOT is_series AND station_id IN (FROM gauged) AND list_contains({codes}, parameter) ORDER BY ALL;

-- name: daily_fits
FROM stored.daily_fits QUALIFY commit = max(commit) OVER (PARTITION BY station_id, parameter);

-- name: load_fits
FROM stored.load_fits QUALIFY commit = max(commit) OVER (PARTITION BY station_id, parameter);

-- name: daily_checks
FROM stored.daily_checks QUALIFY commit = min(commit) OVER (PARTITION BY station_id, parameter, date)
ORDER BY station_id, parameter, date;

-- name: scored_checks
-- Of a settled history: beside the day's value as it stands now.
WITH checks AS (
    SELECT * EXCLUDE (observed) FROM stored.daily_checks
    QUALIFY commit = min(commit) OVER (PARTITION BY station_id, parameter, date)
),
days AS (
    SELECT station_id, parameter, sampled_at::DATE AS date, geomean(value) AS observed FROM standing
    WHERE NOT is_series AND censoring IS NULL AND value > 0 AND sampled_at >= (SELECT min(date) FROM checks)
    GROUP BY ALL
)
FROM checks JOIN days USING (station_id, parameter, date) ORDER BY station_id, parameter, date;
