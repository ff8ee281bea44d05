-- name: deliveries
SELECT * EXCLUDE (commit) FROM stored.deliveries
QUALIFY commit = max(commit) OVER (PARTITION BY delivery_id)
ORDER BY arrival;

-- name: places
SELECT station_id, arg_max(latitude, arrival) AS latitude, arg_max(longitude, arrival) AS longitude
FROM stored.stations WHERE arrival <> $arrival AND latitude IS NOT NULL AND longitude IS NOT NULL
GROUP BY ALL;

-- name: stations
FROM stations ORDER BY station_id;

-- name: samples
WITH wide AS (
    SELECT
        station_id, sampled_at, {columns},
        bit_or(CASE censoring WHEN '<' THEN 1 << place ELSE 0 END) AS below,
        bit_or(CASE censoring WHEN '>' THEN 1 << place ELSE 0 END) AS above,
        max(first_arrival) AS arrival
    FROM (
        SELECT
            *, list_position({codes}, parameter) - 1 AS place,
            CASE censoring WHEN '<' THEN value * {share} ELSE value END AS working
        FROM standing
    )
    GROUP BY ALL
)
SELECT wide.*, source, is_held IS NOT NULL AS is_held
FROM wide
JOIN stations USING (station_id)
LEFT JOIN (SELECT DISTINCT station_id, sampled_at, true AS is_held FROM held WHERE NOT is_resolved)
    USING (station_id, sampled_at)
ORDER BY station_id, sampled_at;

-- name: trainings
FROM stored.trainings ORDER BY training_id, target;

-- name: models
SELECT * EXCLUDE (commit) FROM stored.models ORDER BY target, promotion;

-- name: leaderboard
FROM stored.leaderboard WHERE target = $target QUALIFY training_id = max(training_id) OVER () ORDER BY rank;

-- name: revisions
-- Each time that a delivery's values were withdrawn, brought back or read again.
SELECT commit, lag(values_commit) OVER delivery AS first_stored FROM stored.deliveries
WINDOW delivery AS (PARTITION BY delivery_id ORDER BY commit)
QUALIFY first_stored <> values_commit OR (first_stored IS NOT NULL AND lag(status) OVER delivery <> status);

-- name: is_current
-- A part of the queries below: the rows of one target, under each station's present WQI profile.
target = $target AND definition = $definitions[coalesce(list_position($stations, station_id), 1)];

-- name: answers
-- Another part. A row whose split is `void` cancels the earlier ones of its forecast.
SELECT * REPLACE (issued_month::TIMESTAMP AS issued_month)
FROM stored.issued AS answer
ANTI JOIN (FROM stored.issued WHERE split = 'void' AND {is_current}) AS void
    ON (answer.station_id, answer.sampled_at, answer.issued_month) = (void.station_id, void.sampled_at, void.issued_month)
    AND answer.commit <= void.commit
WHERE {is_current};

-- name: questions_answered
-- Only the latest answer counts: a withdrawn correction brings an earlier question back.
SELECT station_id, sampled_at, issued_month, inputs_hash FROM ({answers})
QUALIFY commit = max(commit) OVER (PARTITION BY station_id, sampled_at, issued_month);

-- name: live
FROM ({answers}) WHERE split = 'live' ORDER BY commit, station_id, sampled_at;

-- name: issued
SELECT * EXCLUDE (definition, typical_error) FROM ({answers}) ORDER BY commit;

-- name: backfill
-- A month that is replayed again takes the place of its earlier replay.
FROM stored.backfill WHERE {is_current} QUALIFY commit = max(commit) OVER (PARTITION BY replayed_month);
