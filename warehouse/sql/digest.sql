-- What the report, the summary and the notices tell, from the published tables.
-- The view `news` has the numbers of the month's deliveries and other changes; `is_fresh` marks this run's.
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
    (SELECT count(*) FROM wqi WHERE is_estimate) AS estimated;

-- name: deliveries
FROM deliveries JOIN news USING (arrival) ORDER BY arrival;

-- name: programmes
-- Each station's present one.
FROM wqi_programmes QUALIFY first_sample = max(first_sample) OVER (PARTITION BY station_id) ORDER BY station_id;

-- name: limits
FROM limits ORDER BY source <> 'riverwq.toml', limit_name;

-- name: exceedances
-- Of a delivery that spans years, only its last year is news; and a value that is sent again is none.
WITH fresh AS (
    SELECT station_id, sampled_at, parameter
    FROM measurements JOIN (
        SELECT first_arrival, max(sampled_at) AS newest
        FROM measurements WHERE first_arrival IN (SELECT arrival FROM news) GROUP BY ALL
    ) USING (first_arrival)
    WHERE sampled_at > newest - INTERVAL 1 YEAR
)
SELECT exceedances.*, name, count(*) OVER () AS total
FROM exceedances SEMI JOIN fresh USING (station_id, sampled_at, parameter) JOIN stations USING (station_id)
WHERE outcome = 'fail'
ORDER BY date_trunc('month', sampled_at) DESC, excursion DESC, station_id, sampled_at, parameter LIMIT 300;

-- name: latest_wqi
-- Each station's last index, beside the one before it.
WITH last_two AS (
    SELECT station_id, unnest(max(sampled_at, 2)) AS sampled_at FROM wqi GROUP BY station_id
),
delivered AS (SELECT arrival, max(sampled_at) AS newest FROM samples GROUP BY ALL)
SELECT
    wqi.*, name, river, river_km,
    is_fresh IS NOT NULL AND sampled_at > newest - INTERVAL 1 YEAR AS is_new, coalesce(is_fresh, false) AS is_fresh,
    coalesce(lag(is_estimate) OVER station, false) AS was_estimate,
    lag(wqi) OVER station AS previous_wqi, lag(wqi_class) OVER station AS previous_class,
    (wqi > previous_wqi AND wqi_class <> previous_class AND parameters_used = lag(parameters_used) OVER station)
        IS true AS has_worsened
FROM wqi
SEMI JOIN last_two USING (station_id, sampled_at)
JOIN samples USING (station_id, sampled_at)
JOIN delivered USING (arrival)
LEFT JOIN news USING (arrival)
JOIN stations USING (station_id)
WINDOW station AS (PARTITION BY station_id ORDER BY sampled_at)
QUALIFY lead(sampled_at) OVER station IS NULL
ORDER BY wqi DESC, station_id;

-- name: held
FROM quarantine WHERE NOT is_resolved ORDER BY arrival DESC, source_sheet, source_row, source_column, reading_id;

-- name: restated
SELECT restatements.*, unit, count(*) OVER () AS total
FROM restatements SEMI JOIN news USING (arrival) LEFT JOIN parameters USING (parameter)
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
SELECT sample_checks.*, count(*) OVER () AS total
FROM sample_checks JOIN samples USING (station_id, sampled_at) SEMI JOIN news USING (arrival)
ORDER BY sampled_at DESC, station_id, check_name LIMIT 300;

-- name: silent
SELECT completeness.*, name FROM completeness JOIN stations USING (station_id) WHERE is_silent
ORDER BY last_visit DESC, station_id;

-- name: wqi_by_month
-- The worst sample of each of a source's last 24 months.
WITH ends AS (
    SELECT source, date_trunc('month', max(sampled_at)) AS last_month FROM wqi JOIN stations USING (station_id)
    GROUP BY ALL
)
SELECT source, last_month, date_trunc('month', sampled_at) AS month, wqi.*
FROM wqi JOIN stations USING (station_id) JOIN ends USING (source)
WHERE sampled_at >= last_month - INTERVAL 23 MONTH
QUALIFY row_number() OVER (PARTITION BY station_id, month ORDER BY wqi DESC, sampled_at) = 1;

-- name: reaches
FROM reach_changes ORDER BY river, river_km DESC, parameter;

-- name: river_profile
-- The rivers with the most stations.
WITH placed AS (
    SELECT station_id, coalesce(river, source) AS river, river_km FROM stations WHERE river_km IS NOT NULL
),
shown AS (
    FROM placed SEMI JOIN (SELECT river FROM placed GROUP BY ALL
    ORDER BY count(*) DESC, river LIMIT 6) USING (river)
)
SELECT river, river_km, station_id, median(COLUMNS(['wqi', 'ec', 'nh4', 'bod5', 'o2', 'po4', 'no3', 'cl']))
FROM shown JOIN samples USING (station_id) LEFT JOIN (FROM wqi WHERE NOT is_estimate) USING (station_id, sampled_at)
GROUP BY ALL ORDER BY river, river_km DESC;

-- name: salinity
WITH latest AS (SELECT station_id, max(sampled_at) AS sampled_at FROM irrigation GROUP BY ALL)
SELECT irrigation.*, name, trend, slope_per_year
FROM irrigation SEMI JOIN latest USING (station_id, sampled_at)
JOIN stations USING (station_id)
LEFT JOIN (FROM trends WHERE parameter = 'ec') USING (station_id)
ORDER BY ec DESC, station_id;

-- name: forecasts
WITH latest AS (
    SELECT forecasts.*, name FROM forecasts JOIN stations USING (station_id)
    QUALIFY issued_month = max(issued_month) OVER (PARTITION BY target, source)
)
FROM latest
ORDER BY target, max(chance_above) OVER (PARTITION BY target, station_id) DESC NULLS LAST, station_id, month;

-- name: recent_means
WITH issued AS (SELECT station_id, max(issued_month) AS issued_month FROM forecasts GROUP BY ALL),
observed AS (
    SELECT 'ec_forecast' AS target, station_id, sampled_at, ec AS value FROM samples WHERE ec IS NOT NULL
    UNION ALL
    SELECT 'wqi_forecast', station_id, sampled_at, wqi FROM wqi WHERE NOT is_estimate
)
SELECT target, station_id, date_trunc('month', sampled_at) AS month, avg(value) AS value
FROM observed JOIN issued USING (station_id) WHERE sampled_at >= issued_month - INTERVAL 23 MONTH
GROUP BY ALL ORDER BY ALL;

-- name: trends
SELECT trends.*, name, count(*) OVER () AS total FROM trends JOIN stations USING (station_id)
WHERE parameter = 'wqi' AND trend <> 'no trend' ORDER BY slope_per_year DESC, station_id LIMIT 300;

-- name: leaderboard
FROM leaderboard ORDER BY target, rank, model;

-- name: champions
FROM models WHERE is_champion ORDER BY target;

-- name: trainings
FROM trainings QUALIFY training_id = max(training_id) OVER (PARTITION BY target) ORDER BY target;

-- name: drivers
SELECT target, input, sum(share) / any_value(sources) AS share
FROM (SELECT *, count(DISTINCT source) OVER (PARTITION BY training_id, target) AS sources FROM drivers)
SEMI JOIN (FROM models WHERE is_champion) USING (training_id, target)
GROUP BY ALL ORDER BY target, share DESC, input;
