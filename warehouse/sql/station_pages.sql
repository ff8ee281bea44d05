-- What each station's page shows. station.js reads these columns by their places.
-- A report is one file, so a large network gets only each station's latest samples, and the latest days of its series.

-- name: page_since
CREATE OR REPLACE TEMP TABLE page_since AS
WITH known AS (SELECT station_id, sampled_at FROM samples, span WHERE sampled_at < until),
kept AS (
    SELECT if(size <= 300000, count(*), greatest(6, 300000 * count(*) // size // count(DISTINCT station_id))) AS samples
    FROM known, (SELECT count(*) AS size FROM measurements) GROUP BY size
),
numbered AS (
    SELECT *, row_number() OVER (PARTITION BY station_id ORDER BY sampled_at DESC) <= samples AS is_kept FROM known, kept
)
SELECT station_id, if(bool_and(is_kept), TIMESTAMP '1800-01-01', min(sampled_at) FILTER (is_kept)) AS since,
    NOT bool_and(is_kept) AS is_cut, any_value(until) AS until
FROM numbered, span GROUP BY station_id;
SELECT
    station_id, place, river, river_km, groups, closed::VARCHAR AS closed, CASE WHEN is_cut THEN since::DATE::VARCHAR END
FROM places LEFT JOIN page_since USING (station_id) ORDER BY station_id;

-- name: page_values
WITH failed AS (
    SELECT station_id, sampled_at, parameter, string_agg(limit_title, '; ' ORDER BY limit_title) AS limits
    FROM exceedances JOIN page_since USING (station_id) JOIN shown_limits USING (limit_name)
    WHERE outcome = 'fail' AND sampled_at >= since GROUP BY ALL
),
all_values AS (
    SELECT station_id, parameter, sampled_at, value, censoring AS mark, flag AS remark, limits
    FROM measurements JOIN page_since USING (station_id) LEFT JOIN failed USING (station_id, sampled_at, parameter)
    WHERE sampled_at >= since AND sampled_at >= (SELECT min(since) FROM page_since) AND sampled_at < until
    UNION ALL
    SELECT
        station_id, 'wqi', sampled_at, wqi, if(is_estimate, 'estimate', NULL),
        concat(wqi_class, ', over ', len(string_split(parameters_used, ', ')), ' parameters'),
        CASE WHEN breaches > 0 THEN concat('the limits of ', breaches, ' of its parameters') END
    FROM wqi JOIN page_since USING (station_id) WHERE sampled_at >= since AND sampled_at < until
    UNION ALL
    SELECT station_id, parameter, sampled_at, value, 'held', concat('written as ', raw_value, ': ', reason), NULL
    FROM readings JOIN page_since USING (station_id)
    WHERE outcome = 'held' AND NOT is_series AND sampled_at >= since AND sampled_at < until
)
SELECT station_id, parameter, strftime(sampled_at, '%Y-%m-%d %H:%M'), value * factor, mark, remark, limits
FROM all_values JOIN shown USING (parameter) ORDER BY ALL;

-- name: page_days
WITH all_days AS (
    SELECT station_id, parameter, 'estimate' AS kind, date, estimate AS value, lower_90, upper_90 FROM daily_estimates
    WHERE estimate IS NOT NULL
    UNION ALL SELECT station_id, parameter, 'logger', date, mean, NULL, NULL FROM daily_values
),
days AS (SELECT all_days.* FROM all_days, span WHERE date < until),
ends AS (
    -- Salinity is what the days are most wanted for, so it has room of its own.
    SELECT
        station_id, parameter, kind, min(date) AS first,
        max(date) - least(3660, 30000 // count(*) OVER (PARTITION BY parameter = 'ec'))::INT AS since
    FROM days GROUP BY station_id, parameter, kind
)
SELECT
    station_id, parameter, kind, date::VARCHAR, value * factor, lower_90 * factor, upper_90 * factor,
    (first <= since)::INT AS is_cut
FROM days JOIN ends USING (station_id, parameter, kind) JOIN shown USING (parameter)
WHERE date > since ORDER BY ALL;

-- name: page_compliance
SELECT
    station_id, parameter, limit_title, period_start::VARCHAR, period, statistic, value * factor, censoring,
    lower_limit * factor, upper_limit * factor, unit, samples, failures, outcome, is_on_results
FROM compliance JOIN shown_limits USING (limit_name) JOIN page_since USING (station_id)
WHERE period_start > since - INTERVAL 1 YEAR AND period_start < until
QUALIFY row_number() OVER (PARTITION BY station_id, limit_name ORDER BY period_start DESC) <= 60
ORDER BY station_id, limit_title, period_start;

-- name: page_trends
SELECT
    station_id, parameter, years, first_year, last_year, confidence_words, slope_per_year * factor,
    slope_lower_90 * factor, slope_upper_90 * factor, note
FROM (FROM trends UNION ALL BY NAME FROM recent_trends) JOIN shown USING (parameter)
WHERE years IS NULL OR (SELECT count(*) FROM recent_trends) <= 30000
ORDER BY station_id, parameter, years DESC NULLS FIRST;

-- name: page_loads
SELECT
    station_id, parameter, water_year, concentration * factor, normalised_concentration * factor,
    load_kg_per_day * factor, normalised_load_kg_per_day * factor
FROM loads JOIN shown USING (parameter), span WHERE water_year < year(until) + (month(until) > 9)::INT ORDER BY ALL;

-- name: page_forecasts
-- For each month, the last forecast that was made before it.
SELECT
    station_id, split_part(target, '_', 1), strftime(forecasts.month, '%Y-%m'), strftime(issued_month, '%Y-%m'),
    predicted, lower_90, upper_90, observed
FROM forecasts, span WHERE forecasts.month < until
QUALIFY issued_month = max(issued_month) OVER (PARTITION BY target, station_id, forecasts.month)
    AND forecasts.month > max(forecasts.month) OVER (PARTITION BY target, station_id) - INTERVAL 27 MONTH
ORDER BY ALL;

-- name: page_errors
SELECT
    station_id, split_part(target, '_', 1), max(value) FILTER (metric = 'mae'),
    max(value) FILTER (metric = 'coverage_90'), max(value) FILTER (metric = 'count')
FROM station_metrics SEMI JOIN (FROM models WHERE is_champion) USING (training_id, target)
WHERE split = 'holdout' AND target LIKE '%forecast' GROUP BY ALL ORDER BY ALL;
