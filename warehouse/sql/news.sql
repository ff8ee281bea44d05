-- Which results are the month's news. The statements run in this order.
-- `news` has the numbers of the month's deliveries and other changes; `is_fresh` marks this run's.

-- name: news_since
-- Older results are history: those over a year before their source's newest sample, and, where the month's files
-- span over a year, all but their last three months.
CREATE OR REPLACE TEMP TABLE news_since AS
WITH delivered AS (
    SELECT station_id, min(sampled_at) AS oldest, max(sampled_at) AS newest FROM measurements
    WHERE first_arrival IN (SELECT arrival FROM news) GROUP BY ALL
),
sources AS (
    SELECT
        source, min(oldest) AS first, max(newest) AS last,
        greatest(max(last_visit) - INTERVAL 1 YEAR, if(first < last - INTERVAL 1 YEAR, last - INTERVAL 92 DAY, first))
            AS since
    FROM stations JOIN completeness USING (station_id) LEFT JOIN delivered USING (station_id) GROUP BY source
)
SELECT station_id, since, oldest FROM delivered JOIN stations USING (station_id) JOIN sources USING (source);

-- name: new_results
-- A value that is only sent again keeps its first arrival, and is no news.
CREATE OR REPLACE TEMP TABLE new_results AS
SELECT station_id, sampled_at, parameter, value, censoring, flag, is_fresh
FROM measurements JOIN news_since USING (station_id) JOIN news ON news.arrival = first_arrival
WHERE sampled_at >= since AND sampled_at >= (SELECT min(since) FROM news_since);

-- name: new_failures
CREATE OR REPLACE TEMP TABLE new_failures AS
WITH new AS (
    -- Hardness may be worked out from calcium and magnesium, and then has no result of its own.
    SELECT station_id, sampled_at, parameter, true AS is_news FROM new_results
    UNION SELECT station_id, sampled_at, 'hardness', true FROM new_results WHERE parameter = 'ca'
),
failed AS (
    -- How far past the same limit the worst of the earlier results was, in the twelve months before.
    SELECT
        exceedances.*, is_news,
        max(excursion + 1) FILTER (is_news IS NULL) OVER (
            PARTITION BY station_id, limit_name ORDER BY sampled_at RANGE INTERVAL 366 DAY PRECEDING
        ) AS times_before
    FROM exceedances JOIN news_since USING (station_id) LEFT JOIN new USING (station_id, sampled_at, parameter)
    WHERE outcome = 'fail' AND sampled_at >= since - INTERVAL 1 YEAR
)
SELECT
    failed.* REPLACE (value * factor AS value, standard * factor AS standard), title, unit, limit_title,
    is_of_a_profile, coalesce(excursion + 1 >= if(is_minimum, 2, 3) * times_before, true) AS is_new
FROM failed JOIN shown_limits USING (limit_name) WHERE is_news;

-- name: new_unusual
CREATE OR REPLACE TEMP TABLE new_unusual AS
WITH unusual AS (FROM new_results WHERE contains(flag, 'unusual') OR contains(flag, 'doubtful')),
medians AS (
    SELECT station_id, parameter, median(value) AS usual FROM measurements
    SEMI JOIN unusual USING (station_id, parameter) GROUP BY ALL
)
SELECT
    unusual.* REPLACE (value * factor AS value), usual * factor AS usual, title, unit,
    coalesce(unusual.value / nullif(medians.usual, 0), 1) AS times_usual,
    -- A value that is out of the catalogue's usual range may be what its station always has. And less of a pollutant
    -- than usual is no alarm.
    times_usual >= 2 OR parameter IN ('ph', 'water_temp') OR contains(flag, 'doubtful')
        OR (times_usual <= 0.5 AND parameter IN ('o2', 'o2_saturation', 'ec', 'discharge')) AS is_a_change
FROM unusual JOIN medians USING (station_id, parameter) JOIN shown USING (parameter);

-- name: new_wqi
-- Each new sample's index, beside the one before it. A change of the index's parameters is no worsening.
CREATE OR REPLACE TEMP TABLE new_wqi AS
WITH recent AS (
    SELECT wqi.*, since FROM wqi JOIN news_since USING (station_id) WHERE sampled_at >= since - INTERVAL 3 YEAR
),
paired AS (
    SELECT
        *, lag(wqi) OVER station AS previous_wqi, lag(wqi_class) OVER station AS previous_class,
        coalesce(lag(is_estimate) OVER station, false) AS was_estimate, lag(breaches) OVER station AS previous_breaches,
        (wqi > previous_wqi AND wqi_class <> previous_class AND parameters_used = lag(parameters_used) OVER station)
            IS true AS has_worsened
    FROM recent WINDOW station AS (PARTITION BY station_id ORDER BY sampled_at)
)
SELECT paired.*, is_fresh
FROM paired JOIN (SELECT station_id, sampled_at, arrival FROM samples) USING (station_id, sampled_at)
JOIN news USING (arrival) WHERE sampled_at >= since;
