-- What the monthly report, the summary and the notices tell. shown.sql and news.sql make what these start from.
-- Long lists are cut, and say how long they are.

-- name: totals
SELECT
    (SELECT count(*) FROM stations) AS stations,
    (SELECT count(*) FROM samples) AS samples,
    (SELECT count(*) FROM measurements) AS measurements,
    (SELECT count(*) FROM daily_values) AS daily_values,
    (SELECT min(sampled_at) FROM samples) AS first_sample,
    (SELECT max(sampled_at) FROM samples) AS last_sample,
    (SELECT count(*) FROM wqi WHERE NOT is_estimate) AS computed,
    (SELECT count(*) FROM wqi WHERE is_estimate) AS estimated,
    (SELECT count(DISTINCT station_id) FROM new_results) AS stations_with_news,
    (SELECT min(oldest) FROM news_since WHERE oldest < since) AS history_from;

-- name: deliveries
FROM deliveries JOIN news USING (arrival) ORDER BY arrival;

-- name: exceedances
SELECT new_failures.*, place, count(*) OVER () AS total FROM new_failures JOIN places USING (station_id)
ORDER BY date_trunc('month', sampled_at) DESC, excursion DESC, station_id, sampled_at, limit_name LIMIT 300;

-- name: unusual
SELECT new_unusual.*, place, count(*) OVER () AS total FROM new_unusual JOIN places USING (station_id)
ORDER BY abs(value - usual) / nullif(abs(usual), 0) DESC, station_id, sampled_at, parameter LIMIT 300;

-- name: worsening
-- The worst such sample of each station, even if a later one has recovered.
SELECT new_wqi.*, place, title AS worst_title FROM new_wqi JOIN places USING (station_id)
JOIN shown ON parameter = worst_parameter WHERE has_worsened
QUALIFY row_number() OVER (PARTITION BY station_id, is_fresh ORDER BY wqi DESC, sampled_at) = 1
ORDER BY wqi DESC, station_id;

-- name: concerns
-- For each station and parameter, the worst that its new results show. docs/report.md defines the levels: 4 is
-- serious, 3 new, 2 still serious and 1 continuing.
WITH found AS (
    SELECT
        'limit' AS kind, station_id, sampled_at, parameter, new_failures.title, new_failures.unit, new_failures.value,
        new_failures.censoring, standard, is_minimum, if(is_of_a_profile, NULL, limit_title) AS limit_name, usual,
        excursion + 1 AS times,
        if(is_new OR usual IS NOT NULL, 3, 1) + (times >= if(is_minimum, 2, 5) OR coalesce(times_usual >= 5, false))::INT AS level
    FROM new_failures LEFT JOIN (FROM new_unusual WHERE is_a_change) AS new_unusual USING (station_id, sampled_at, parameter)
    UNION ALL BY NAME
    SELECT
        'unusual' AS kind, station_id, sampled_at, parameter, title, unit, value, censoring, usual,
        times_usual AS times,
        if(times >= 5 AND parameter NOT IN ('discharge', 'stage', 'water_temp'), 4, 3) AS level
    FROM new_unusual WHERE is_a_change
    UNION ALL BY NAME
    SELECT
        'wqi' AS kind, station_id, sampled_at, 'wqi' AS parameter, wqi AS value, wqi_class, is_estimate,
        if(has_worsened OR wqi >= 3 * previous_wqi, previous_wqi, NULL) AS usual, wqi / 100 AS times,
        if(has_worsened OR previous_wqi IS NULL OR wqi >= 3 * previous_wqi, 3, 1) + (wqi > 200)::INT AS level
    FROM new_wqi WHERE wqi_class NOT IN ('excellent', 'good')
    UNION ALL BY NAME
    SELECT
        'statistic' AS kind, station_id, period_start::TIMESTAMP AS sampled_at, parameter, title, unit,
        limit_title AS limit_name, statistic, value * factor AS value, standard * factor AS standard, is_minimum, 1 AS times,
        if(lag(outcome) OVER periods = 'fail' OR samples > results, 1, 3) AS level
    FROM compliance JOIN shown_limits USING (limit_name)
    JOIN (SELECT station_id, parameter, count(*) AS results FROM new_results GROUP BY ALL) USING (station_id, parameter)
    WHERE statistic <> 'each' WINDOW periods AS (PARTITION BY station_id, compliance.limit_name ORDER BY period_start)
    QUALIFY outcome = 'fail' AND lead(period_start) OVER periods IS NULL
)
SELECT found.*, place FROM found JOIN places USING (station_id)
QUALIFY row_number() OVER (
    PARTITION BY station_id, parameter ORDER BY level DESC, kind, times DESC, sampled_at DESC, limit_name
) = 1
ORDER BY level DESC, times DESC, station_id, parameter;

-- name: held
SELECT
    quarantine.*, place, coalesce(title, parameter) AS title, arrival IN (SELECT arrival FROM news) AS is_new
FROM quarantine LEFT JOIN places USING (station_id) LEFT JOIN shown USING (parameter) WHERE NOT is_resolved
ORDER BY arrival DESC, source_sheet, source_row, source_column, reading_id;

-- name: restated
SELECT
    restatements.* REPLACE (old_value * coalesce(factor, 1) AS old_value, new_value * coalesce(factor, 1) AS new_value),
    coalesce(place, station_id) AS place, coalesce(title, parameter) AS title, unit, count(*) OVER () AS total
FROM restatements SEMI JOIN news USING (arrival) LEFT JOIN shown USING (parameter) LEFT JOIN places USING (station_id)
ORDER BY coalesce(abs(new_value - old_value) < 0.001 * abs(old_value), false),
    sampled_at DESC, station_id, parameter, arrival
LIMIT 300;

-- name: restated_now
SELECT cause, count(*) AS count FROM restatements JOIN news USING (arrival) WHERE is_fresh GROUP BY ALL ORDER BY ALL;

-- name: failed_validations
-- A workspace's own expectations that this run's deliveries fail as a whole.
SELECT source_file, rule, bounds FROM validations JOIN news USING (arrival)
WHERE is_fresh AND NOT success AND checked = 'delivery' ORDER BY arrival, rule;

-- name: failed_checks
SELECT sample_checks.*, place, count(*) OVER () AS total
FROM sample_checks SEMI JOIN new_results USING (station_id, sampled_at) JOIN places USING (station_id)
ORDER BY sampled_at DESC, station_id, check_name LIMIT 300;

-- name: failed_quality
SELECT
    quality_control.* REPLACE (value * factor AS value, original_value * factor AS original_value, shown.unit AS unit),
    place, title, count(*) OVER () AS total
FROM quality_control SEMI JOIN news USING (arrival) JOIN shown USING (parameter) LEFT JOIN places USING (station_id)
LEFT JOIN news_since USING (station_id)
WHERE outcome = 'fail' AND (sampled_at >= since) IS NOT false ORDER BY sampled_at DESC, reading_id LIMIT 300;

-- name: silent
-- It is news for three months.
SELECT
    completeness.*, place,
    days_since_visit <= 3 * greatest(coalesce(usual_interval_days, 365), 30) + 92 AS is_new
FROM completeness JOIN places USING (station_id) WHERE is_silent ORDER BY last_visit DESC, station_id;

-- name: stations
-- With the worst sample of each of the last twelve months in which a station has an index.
WITH ends AS (SELECT station_id, max(sampled_at) AS newest FROM wqi GROUP BY ALL),
by_month AS (
    SELECT station_id, arg_max(struct_pack(sampled_at, wqi, wqi_class, is_estimate, breaches), (wqi, sampled_at)) AS worst
    FROM wqi JOIN ends USING (station_id) WHERE sampled_at > newest - INTERVAL 3 YEAR
    GROUP BY station_id, date_trunc('month', sampled_at)
),
strips AS (SELECT station_id, list(worst ORDER BY worst.sampled_at)[-12:] AS months FROM by_month GROUP BY ALL),
latest AS (SELECT wqi.* FROM wqi JOIN ends USING (station_id) WHERE sampled_at = newest)
SELECT
    places.*, last_visit, is_silent, station_id IN (SELECT station_id FROM new_results) AS has_news, latest.* EXCLUDE (station_id), title AS worst_title, months
FROM places LEFT JOIN completeness USING (station_id) LEFT JOIN latest USING (station_id)
LEFT JOIN strips USING (station_id) LEFT JOIN shown ON parameter = worst_parameter
ORDER BY wqi DESC, station_id;

-- name: compliance
-- Each station's latest period, if that is within two years of its source's newest sample.
WITH ends AS (
    SELECT station_id, max(last_visit) OVER (PARTITION BY source) AS newest
    FROM stations JOIN completeness USING (station_id)
),
latest AS (
    SELECT station_id, limit_name, arg_max(outcome, period_start) AS outcome FROM compliance JOIN ends USING (station_id)
    JOIN shown_limits USING (limit_name)
    WHERE period_start > newest - to_years(if(period LIKE '% years', split_part(period, ' ', 1)::INT + 1, 2)) GROUP BY ALL
)
SELECT limit_name, limit_title, description, outcome, count(*) AS stations
FROM latest JOIN shown_limits USING (limit_name) JOIN limits USING (limit_name) GROUP BY ALL ORDER BY ALL;

-- name: salinity
WITH latest AS (SELECT station_id, max(sampled_at) AS sampled_at FROM irrigation GROUP BY ALL),
estimated AS (
    SELECT station_id, arg_max(struct_pack(date, estimate, lower_90, upper_90), date) AS today
    FROM daily_estimates WHERE parameter = 'ec' AND estimate IS NOT NULL GROUP BY ALL
)
SELECT irrigation.*, place, today.*, count(*) OVER () AS total
FROM irrigation SEMI JOIN latest USING (station_id, sampled_at) JOIN places USING (station_id)
LEFT JOIN estimated USING (station_id)
ORDER BY ec DESC, station_id LIMIT 300;

-- name: gauged
FROM gauged_series ORDER BY station_id, parameter;

-- name: idle_gauges
SELECT DISTINCT station_id FROM daily_values
WHERE parameter = 'discharge' AND station_id NOT IN (
    SELECT station_id FROM gauged_series UNION SELECT gauge FROM gauged_series WHERE gauge IS NOT NULL
)
ORDER BY ALL;

-- name: forecasts
-- Each source's latest, with the station's own error on the holdout of the model that made them.
WITH latest AS (
    SELECT forecasts.*, place FROM forecasts JOIN places USING (station_id)
    QUALIFY issued_month = max(issued_month) OVER (PARTITION BY target, source)
),
errors AS (
    SELECT
        training_id, target, station_id, max(value) FILTER (metric = 'mae') AS own_error,
        max(value) FILTER (metric = 'count') AS errors_counted
    FROM station_metrics WHERE split = 'holdout' GROUP BY ALL
)
SELECT latest.*, own_error, errors_counted FROM latest LEFT JOIN errors USING (training_id, target, station_id)
ORDER BY target, max(predicted) OVER (PARTITION BY target, station_id) DESC, station_id, month;

-- name: leaderboard
FROM leaderboard ORDER BY target, rank, model;

-- name: champions
FROM models WHERE is_champion ORDER BY target;

-- name: trainings
-- A network with no gauge need not hear of daily estimates.
FROM trainings WHERE target <> 'daily' OR EXISTS (FROM gauged_series)
QUALIFY training_id = max(training_id) OVER (PARTITION BY target) ORDER BY target;

-- name: drivers
SELECT target, input, sum(share) / any_value(sources) AS share
FROM (SELECT *, count(DISTINCT source) OVER (PARTITION BY training_id, target) AS sources FROM drivers)
SEMI JOIN (FROM models WHERE is_champion) USING (training_id, target)
GROUP BY ALL ORDER BY target, share DESC, input;
