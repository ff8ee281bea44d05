-- What the year's report tells. shown.sql makes what these start from.

-- name: years
SELECT year(sampled_at) AS year, count(*) AS samples, count(DISTINCT station_id) AS stations FROM samples
GROUP BY ALL ORDER BY year;

-- name: compliance
-- A period belongs to the year in which it ends, and a rolling one of days to that in which it starts. A station's
-- outcome is the worst of its periods'.
CREATE OR REPLACE TEMP TABLE judged AS
SELECT
    station_id, limit_name, limit_title, title,
    ['too few samples', 'pass', 'cannot tell', 'fail'][max(list_position(
        ['too few samples', 'pass', 'cannot tell', 'fail'], outcome))] AS outcome
FROM compliance JOIN shown_limits USING (limit_name), span
WHERE year(since) = year(period_start) + CASE
    WHEN period = 'water year' THEN 1 WHEN period LIKE '% years' THEN split_part(period, ' ', 1)::INT - 1 ELSE 0
END
GROUP BY ALL;
SELECT limit_name, limit_title, description, outcome, count(*) AS stations
FROM judged JOIN limits USING (limit_name) GROUP BY ALL ORDER BY ALL;

-- name: stations
-- The year before is compared only where the index is over the same parameters.
WITH indices AS (
    SELECT
        station_id, year(sampled_at) - year(since) AS back, median(wqi) AS wqi, max(wqi) AS highest,
        count(*) FILTER (is_estimate) AS estimates, count(*) FILTER (breaches > 0) AS failing,
        count(*) AS indexed, string_agg(DISTINCT parameters_used, '; ' ORDER BY parameters_used) AS parameters_used
    FROM wqi, span WHERE sampled_at >= since - INTERVAL 1 YEAR AND sampled_at < until GROUP BY ALL
),
visited AS (
    SELECT station_id, count(*) AS samples FROM samples, span WHERE sampled_at >= since AND sampled_at < until GROUP BY ALL
),
outcomes AS (
    SELECT
        station_id, count(*) FILTER (outcome = 'fail') AS limits_failed, count(*) FILTER (outcome = 'pass') AS limits_met,
        count(*) AS limits, string_agg(DISTINCT title, '; ' ORDER BY title) FILTER (outcome = 'fail') AS failed
    FROM judged GROUP BY ALL
),
canadian AS (
    SELECT station_id, arg_max(ccme_wqi, ccme_wqi.month) AS ccme_wqi, arg_max(ccme_class, ccme_wqi.month) AS ccme_class
    FROM ccme_wqi, span WHERE year(ccme_wqi.month) = year(since) GROUP BY ALL
)
SELECT
    places.*, samples, now.* EXCLUDE (station_id), before.wqi AS previous_wqi, outcomes.* EXCLUDE (station_id), ccme_wqi,
    ccme_class
FROM places JOIN visited USING (station_id) LEFT JOIN outcomes USING (station_id) LEFT JOIN canadian USING (station_id)
LEFT JOIN (FROM indices WHERE back = 0) AS now USING (station_id)
LEFT JOIN (FROM indices WHERE back = -1) AS before
    ON (before.station_id, before.parameters_used) = (places.station_id, now.parameters_used)
ORDER BY now.wqi DESC, places.station_id;

-- name: statistics
-- Over the stations' own yearly means, so that each station counts once.
SELECT
    title, unit, count(*) AS stations, sum(samples)::BIGINT AS samples, sum(non_detects)::BIGINT AS non_detects,
    median(mean) * factor AS typical, any_value(lowest) * factor AS lowest, any_value(highest) * factor AS highest,
    arg_max(station_id, (badness, station_id)) FILTER (mean IS NOT NULL) AS station_id,
    arg_max(place, (badness, station_id)) FILTER (mean IS NOT NULL) AS place
FROM (SELECT *, if(parameter IN ('o2', 'o2_saturation'), -mean, mean) AS badness FROM station_statistics)
JOIN shown USING (parameter) JOIN places USING (station_id) LEFT JOIN (
    SELECT parameter, min(value) AS lowest, max(value) AS highest FROM measurements, span
    WHERE censoring IS NULL AND sampled_at >= since AND sampled_at < until GROUP BY ALL
) USING (parameter), span
WHERE year = year(since) GROUP BY parameter, title, unit, factor ORDER BY stations DESC, title;

-- name: loads
SELECT
    station_id, place, title, replace(unit, 'mg/L', '') AS basis, load_kg_per_day * factor * 0.36525 AS tonnes,
    normalised_load_kg_per_day * factor * 0.36525 AS normalised_tonnes
FROM loads JOIN places USING (station_id) JOIN shown USING (parameter), span
WHERE water_year = year(since) AND load_kg_per_day IS NOT NULL ORDER BY title, tonnes DESC, station_id;

-- name: data_quality
SELECT
    (SELECT count(*) FROM measurements WHERE year(sampled_at) = year(since)) AS measurements,
    (SELECT count(*) FROM quarantine WHERE NOT is_resolved AND year(sampled_at) = year(since)) AS held,
    (SELECT count(*) FROM restatements WHERE year(sampled_at) = year(since)) AS restated,
    (SELECT count(*) FROM quality_control WHERE year(sampled_at) = year(since)) AS checks,
    (SELECT count(*) FROM quality_control WHERE year(sampled_at) = year(since) AND outcome = 'fail') AS checks_failed,
    (SELECT min(sampled_at) FROM samples WHERE year(sampled_at) = year(since)) AS first_sample,
    (SELECT max(sampled_at) FROM samples WHERE year(sampled_at) = year(since)) AS last_sample
FROM span;
