-- name: deliveries
FROM stored.deliveries QUALIFY commit = max(commit) OVER (PARTITION BY arrival) ORDER BY arrival;

-- name: deliveries_since
FROM stored.deliveries WHERE commit >= $commit AND cause <> 'withdrawal' AND status <> 'waiting'
ORDER BY commit, arrival;

-- name: last_step
SELECT coalesce(max(step), 0) FROM (SELECT step FROM stored.deliveries UNION ALL SELECT arrival FROM stored.decisions);

-- name: other_changes
-- The steps that are not new deliveries, with how many files or readings each concerns.
SELECT step, cause, count(*) AS size FROM stored.deliveries WHERE step <> arrival GROUP BY ALL
UNION ALL SELECT arrival, 'decision', count(*) FROM stored.decisions WHERE NOT is_of_a_delivery GROUP BY ALL
ORDER BY step;

-- name: places
SELECT station_id, arrival, latitude, longitude, former_ids FROM stored.stations
SEMI JOIN in_force USING (arrival, commit)
WHERE (latitude IS NOT NULL AND longitude IS NOT NULL) OR former_ids IS NOT NULL ORDER BY arrival;

-- name: stations
FROM stations ORDER BY station_id;

-- name: stored_readings
SELECT known.* EXCLUDE (outcome), id_of(arrival, cell) AS reading_id, source_file
FROM known SEMI JOIN wanted USING (arrival, cell)
SEMI JOIN (SELECT arrival, max(commit) AS commit FROM versions GROUP BY ALL) USING (arrival, commit)
JOIN deliveries USING (arrival);

-- name: judged
SELECT judged_readings.*, id_of(arrival, cell) AS reading_id, source_file
FROM judged_readings SEMI JOIN wanted USING (arrival, cell) JOIN deliveries USING (arrival);

-- name: outcomes
SELECT outcome, CASE WHEN outcome <> 'held' THEN reason END AS reason, is_series, count(*) AS readings
FROM judged_readings GROUP BY ALL ORDER BY readings DESC, reason;

-- name: held
-- The first few of each rule, so that one common fault does not hide the others.
SELECT *, row_of(cell) AS source_row, count(*) OVER (PARTITION BY hold_rule) AS total FROM judged_readings
WHERE outcome = 'held'
QUALIFY row_number() OVER (PARTITION BY hold_rule ORDER BY cell) <= 5 ORDER BY total DESC, hold_rule, cell;

-- name: standing
SELECT station_id, sampled_at, parameter, value, censoring FROM standing ORDER BY ALL;

-- name: extent
SELECT count(DISTINCT station_id) AS stations, min(sampled_at) AS first, max(sampled_at) AS last FROM standing;

-- name: flags
SELECT flag, count(*) AS readings FROM standing WHERE flag IS NOT NULL GROUP BY ALL ORDER BY ALL;

-- name: trainings
FROM stored.trainings ORDER BY training_id, target;

-- name: models
FROM stored.models ORDER BY target, promotion;

-- name: leaderboard
FROM stored.leaderboard WHERE target = $target QUALIFY training_id = max(training_id) OVER () ORDER BY rank;

-- name: revisions
-- Each time that values were withdrawn or brought back, or that a re-reading changed some.
SELECT commit, lag(values_commit) OVER delivery AS first_stored FROM stored.deliveries
WINDOW delivery AS (PARTITION BY arrival ORDER BY commit)
QUALIFY first_stored IS NOT NULL AND (cause = 'withdrawal' OR step IN (SELECT arrival FROM stored.restatements));

-- name: present_id
-- A part of the queries below.
coalesce((SELECT present_id FROM present_ids WHERE former_id = station_id), station_id) AS station_id;

-- name: is_current
-- Another part: the rows of one target, under each station's present WQI profile.
target = $target AND definition = $definitions[coalesce(list_position($stations, station_id), 1)];

-- name: answers
-- Another part. A row whose split is `void` cancels the earlier ones of its forecast.
SELECT * REPLACE (issued_month::TIMESTAMP AS issued_month, {present_id})
FROM stored.issued AS answer
ANTI JOIN (FROM stored.issued WHERE split = 'void' AND {is_current}) AS void
    ON (answer.station_id, answer.sampled_at, answer.issued_month) = (void.station_id, void.sampled_at,
        void.issued_month)
    AND answer.commit <= void.commit
WHERE {is_current};

-- name: questions_answered
-- Only the latest answer counts: a withdrawn correction brings an earlier question back.
SELECT station_id, sampled_at, issued_month, inputs_hash FROM ({answers})
QUALIFY commit = max(commit) OVER (PARTITION BY station_id, sampled_at, issued_month);

-- name: live
-- Of a forecast that was issued again, only the last issue.
FROM ({answers}) WHERE split = 'live'
QUALIFY issued_month IS NULL OR commit = max(commit) OVER (PARTITION BY station_id, sampled_at, issued_month)
ORDER BY commit, station_id, sampled_at;

-- name: issued
SELECT * EXCLUDE (definition, typical_error) FROM ({answers}) ORDER BY commit;

-- name: backfill
-- A month that is replayed again takes the place of its earlier replay.
SELECT * REPLACE ({present_id}) FROM stored.backfill WHERE {is_current}
QUALIFY commit = max(commit) OVER (PARTITION BY replayed_month);
