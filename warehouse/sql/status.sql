-- name: data
SELECT
    (SELECT count(*) FROM stations) AS stations,
    count(*) AS samples,
    (SELECT count(*) FROM measurements) AS measurements,
    min(sampled_at)::DATE AS "from",
    max(sampled_at)::DATE AS "to",
    (SELECT count(*) FROM quarantine WHERE NOT is_resolved) AS "values held",
    (SELECT count(*) FROM completeness WHERE is_silent) AS "silent stations"
FROM samples;

-- name: latest_deliveries
SELECT source_file AS file, status, values_accepted AS accepted, values_quarantined AS held, message
FROM (FROM deliveries ORDER BY arrival DESC LIMIT 6) ORDER BY arrival;

-- name: models
WITH latest AS (FROM trainings QUALIFY training_id = max(training_id) OVER (PARTITION BY target))
SELECT
    latest.target,
    champion.model || CASE WHEN is_pinned THEN ' (pinned)' ELSE '' END AS champion,
    strftime(champion.month, '%Y-%m') AS since,
    round(board.validation_mae, 3) AS "validation MAE",
    round(holdout_mae, 3) AS "holdout MAE",
    round(live.value, 3) AS "live MAE",
    CASE WHEN latest.status <> 'trained' THEN latest.status || ': ' || latest.message END AS note
FROM latest
LEFT JOIN (FROM models WHERE is_champion) AS champion USING (target)
LEFT JOIN (FROM leaderboard WHERE is_champion) AS board USING (target)
LEFT JOIN (SELECT target, training_id, value FROM metrics WHERE split = 'live' AND metric = 'mae') AS live
    ON live.target = latest.target AND live.training_id = champion.training_id
ORDER BY latest.target;
