-- What the changes of one commit do to the values that stood. `changes` has their steps.

-- name: touched
-- The days of each station on which a change adds, removes or decides a reading, and on which there was one before.
CREATE OR REPLACE TABLE touched AS
WITH own AS (
    SELECT step, arrival, commit, feed, window_start FROM changes JOIN versions ON step IN (since, until)
),
-- A fetch also touches the days that earlier fetches had.
affected AS (
    SELECT step, arrival, commit FROM own
    UNION SELECT step, versions.arrival, versions.commit FROM own JOIN versions USING (feed)
    WHERE own.window_start IS NOT NULL
),
decided_on AS (
    SELECT step, reading_arrival AS arrival, cell FROM changes JOIN stored.decisions ON step = arrival
    UNION SELECT step, reading_arrival, cell FROM own JOIN stored.decisions USING (arrival, commit)
),
-- A change of former ids may join or part any samples of the stations that have ever had one.
renamed AS (
    SELECT DISTINCT step, given_id FROM (
        SELECT step FROM own JOIN stored.stations USING (arrival, commit) WHERE former_ids IS NOT NULL GROUP BY step
    ), (
        SELECT unnest([station_id] || string_split(former_ids, ', ')) AS given_id FROM stored.stations
        WHERE former_ids IS NOT NULL
    )
),
days AS (
    SELECT step, day_of(station_id, sampled_at) AS day, false AS is_forced
    FROM known JOIN affected USING (arrival, commit)
    UNION SELECT step, day_of(station_id, sampled_at), true FROM known JOIN decided_on USING (arrival, cell)
    UNION SELECT step, day_of(station_id, sampled_at), true FROM known JOIN renamed USING (given_id)
),
earliest AS (
    SELECT day_of(station_id, sampled_at) AS day, min(since) AS since
    FROM known JOIN versions USING (arrival, commit)
    WHERE until >= (SELECT min(step) FROM changes) AND day IN (SELECT day FROM days) GROUP BY ALL
)
SELECT step, day, bool_or(is_forced) AS is_forced FROM days JOIN earliest USING (day)
WHERE since < step OR step IN (SELECT step FROM changes WHERE cause <> 'delivery') GROUP BY ALL;

-- name: steps
CREATE OR REPLACE TABLE steps AS SELECT step FROM touched UNION SELECT step - 1 FROM touched;

-- name: moments
-- A day whose readings are the same before and after, as most are after a re-reading, needs no weighing.
CREATE OR REPLACE TABLE moments AS
WITH both_sides AS (SELECT day, step FROM touched UNION SELECT day, step - 1 FROM touched),
contents AS (
    SELECT day, step, sum(hash(
        arrival, cell, sampled_at, zone, parameter, value, censoring, preference, variant, depth_m, is_series,
        statistic, outcome, rule, raw_value, sampled_at >= refetched_from
    )) AS fingerprint
    FROM known JOIN both_sides ON day = day_of(station_id, sampled_at) JOIN states USING (step, arrival, commit)
    GROUP BY ALL
)
SELECT touched.day, touched.step FROM touched
LEFT JOIN contents AS after ON (after.day, after.step) = (touched.day, touched.step)
LEFT JOIN contents AS before ON (before.day, before.step) = (touched.day, touched.step - 1)
WHERE is_forced OR before.fingerprint IS DISTINCT FROM after.fingerprint;

-- name: weighed
CREATE OR REPLACE TABLE replayed AS
SELECT
    step, arrival, cell, day, given_id, coalesce(present_id, given_id) AS station_id, sampled_at, zone, parameter,
    value, censoring, preference, variant, depth_m, is_series, statistic, outcome, rule, raw_value, refetched_from,
    NULL::VARCHAR AS reason, NULL::VARCHAR AS unit, NULL::VARCHAR AS basis, NULL::VARCHAR AS flag,
    NULL::VARCHAR AS source_sheet
FROM known
JOIN (SELECT day, step FROM moments UNION SELECT day, step - 1 FROM moments) ON day = day_of(station_id, sampled_at)
JOIN states USING (step, arrival, commit)
LEFT JOIN (SELECT *, former_id AS given_id FROM ids_by_step) USING (step, given_id);
CREATE OR REPLACE VIEW weighed AS FROM replayed;

-- name: restatements
WITH stood AS (
    SELECT
        standing.*, if(given.is_series, concat(given.zone, '/', given.statistic), '') AS series,
        day, given_id, given.sampled_at AS given_at, given.parameter AS given_parameter
    FROM standing JOIN replayed AS given USING (step, arrival, cell)
),
after AS (FROM stood SEMI JOIN moments USING (day, step)),
-- A result with the day alone moves with its sample's time, and any result with its station's id. No value changes.
before AS (
    SELECT stood.* REPLACE (
        stood.step + 1 AS step,
        coalesce(present_id, stood.given_id) AS station_id,
        CASE WHEN next.outcome = 'accepted' OR NOT is_timed(stood.sampled_at)
            THEN coalesce(next.placed_at, stood.sampled_at) ELSE stood.sampled_at END AS sampled_at
    )
    FROM stood SEMI JOIN moments ON (moments.day, moments.step) = (stood.day, stood.step + 1)
    LEFT JOIN ids_by_step AS ids ON (ids.step, former_id) = (stood.step + 1, stood.given_id)
    LEFT JOIN (FROM judged_readings WHERE NOT is_timed(sampled_at) AND NOT is_series) AS next
        ON (next.step, next.arrival, row_of(next.cell), next.day, next.parameter, next.sampled_at)
            = (stood.step + 1, stood.arrival, row_of(stood.cell), stood.day, given_parameter, given_at)
),
files AS (SELECT arrival, source_file FROM deliveries),
taken_out AS (
    SELECT station_id, sampled_at, parameter FROM stored.restatements
    WHERE new_value IS NULL AND new_censoring IS NULL
)
SELECT
    station_id, sampled_at, parameter, step AS arrival, cause,
    before.value AS old_value, after.value AS new_value, before.censoring AS old_censoring,
    after.censoring AS new_censoring,
    old_file.source_file AS old_source_file, new_file.source_file,
    CASE WHEN after.arrival IS NULL THEN id_of(before.arrival, before.cell) ELSE id_of(after.arrival, after.cell) END
        AS reading_id
FROM before FULL JOIN after USING (step, station_id, sampled_at, parameter, series) JOIN changes USING (step)
LEFT JOIN files AS old_file ON old_file.arrival = before.arrival
LEFT JOIN files AS new_file ON new_file.arrival = CASE cause WHEN 'delivery' THEN step ELSE after.arrival END
WHERE CASE
    -- A new value restates nothing, unless one was taken out of its place.
    WHEN before.arrival IS NULL
        THEN (station_id, sampled_at, parameter) IN (SELECT (station_id, sampled_at, parameter) FROM taken_out)
    ELSE after.arrival IS NULL OR before.censoring IS DISTINCT FROM after.censoring
        OR coalesce(abs(after.value - before.value) > 1e-9 * abs(before.value),
            (before.value IS NULL) <> (after.value IS NULL))
END
QUALIFY row_number() OVER (PARTITION BY step, station_id, sampled_at, parameter
    ORDER BY before.arrival IS NULL, series) = 1
ORDER BY step, station_id, sampled_at, parameter;
