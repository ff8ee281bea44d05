-- The published tables that come straight from the store. `given_x` is a frame that the run hands over.

-- name: stations
FROM stations ORDER BY station_id;

-- name: parameters
FROM given_parameters
UNION ALL BY NAME
SELECT parameter, min(title) AS title, min(unit) AS unit, min(basis) AS basis, bool_or(is_catalogued) AS is_catalogued
FROM stored.parameters SEMI JOIN in_force USING (arrival, commit) ANTI JOIN given_parameters USING (parameter)
GROUP BY ALL
ORDER BY parameter;

-- name: readings
SELECT
    judged_readings.*, id_of(arrival, cell) AS reading_id, row_of(cell) AS source_row, source_file,
    coalesce(is_timed(sampled_at), false) AS has_time
FROM judged_readings JOIN deliveries USING (arrival);

-- name: measurements
-- A value is unusual far outside its station's quartiles (Tukey): by ratio, or for pH and temperature by difference.
WITH quartiles AS (
    SELECT station_id, parameter, quantile_disc(CASE censoring WHEN '<' THEN value / 2 ELSE value END, [0.25, 0.75])
        AS q
    FROM standing WHERE NOT is_series GROUP BY ALL HAVING count(value) >= 12
),
usual AS (
    SELECT
        station_id, parameter,
        -- The shift keeps a lower quartile of zero from making everything usual.
        greatest((1.1 * q[2] / nullif(q[1] + 0.1 * q[2], 0)) ** 3, 2) AS factor,
        CASE WHEN replicate_gap IS NOT NULL THEN greatest(3 * (q[2] - q[1]), replicate_gap) END AS gap,
        coalesce(q[1] - gap, q[1] / factor) AS usual_low, coalesce(q[2] + gap, q[2] * factor) AS usual_high
    FROM quartiles LEFT JOIN built_in USING (parameter) WHERE replicate_gap IS NOT NULL OR (q[1] >= 0 AND q[2] > 0)
),
marked AS (
    SELECT
        * EXCLUDE (flag),
        if(has_blank AND contains(flag, 'contaminated') IS NOT true, concat_ws(', ', flag, 'contaminated'), flag) AS marks
    FROM standing
    LEFT JOIN (SELECT DISTINCT station_id, sampled_at, parameter, true AS has_blank FROM contaminated)
        USING (station_id, sampled_at, parameter)
)
SELECT
    station_id, sampled_at, parameter, value, unit, basis, censoring, source_file, source_sheet, first_arrival,
    row_of(cell) AS source_row, id_of(arrival, cell) AS reading_id,
    CASE
        WHEN parameter = 'ec' AND is_doubtful THEN concat_ws(', ', nullif(marks, 'unusual'), 'doubtful')
        WHEN contains(marks, 'unusual') THEN marks
        WHEN (value > usual_high AND censoring IS DISTINCT FROM '<') OR (value < usual_low AND censoring IS NULL)
            THEN concat_ws(', ', marks, 'unusual')
        ELSE marks
    END AS flag
FROM marked
JOIN deliveries USING (arrival)
LEFT JOIN usual USING (station_id, parameter)
LEFT JOIN (SELECT station_id, sampled_at, true AS is_doubtful FROM out.sample_checks WHERE check_name = 'ec_vs_model')
    USING (station_id, sampled_at)
WHERE NOT is_series;

-- name: quality_control
WITH compared AS (
    SELECT
        duplicates.*, id_of(original.arrival, original.cell) AS original_id, original.value AS original_value,
        -- Beside a bound, the least that the two can be apart.
        CASE coalesce(censoring, '=') || coalesce(original.censoring, '=')
            WHEN '==' THEN abs(value - original.value)
            WHEN '<=' THEN original.value - value WHEN '=>' THEN original.value - value
            WHEN '=<' THEN value - original.value WHEN '>=' THEN value - original.value
        END AS apart,
        if(apart = 0, 0, 200 * apart / (abs(value) + abs(original.value))) AS per_cent,
        censoring IS NULL AND original.censoring IS NULL AS is_exact,
        if(is_exact, apart, NULL) AS difference, if(is_exact, per_cent, NULL) AS relative_difference,
        CASE
            WHEN censoring = original.censoring THEN 'pass'
            -- A ratio means nothing for pH or temperature, and counts of bacteria scatter widely.
            WHEN coalesce(apart > replicate_gap / 2, per_cent > if(replicate_factor >= 10, 100, 30)) THEN 'fail'
            WHEN difference IS NULL THEN 'cannot tell'
            ELSE 'pass'
        END AS outcome
    FROM duplicates LEFT JOIN built_in USING (parameter)
),
flagged AS (SELECT arrival, cell, count(*) AS values_flagged FROM contaminated GROUP BY ALL)
SELECT *, id_of(arrival, cell) AS reading_id FROM (
    SELECT * REPLACE (if(original IS NULL, NULL, original_id) AS original_id) FROM compared
    UNION ALL BY NAME
    SELECT *, if(is_detected, 'fail', 'pass') AS outcome FROM blanks LEFT JOIN flagged USING (arrival, cell)
) JOIN (SELECT arrival, source_file FROM deliveries) USING (arrival) ORDER BY arrival, cell;

-- name: daily_values
-- A gauge's own daily statistics come before those of its single readings.
WITH counted AS (
    SELECT *, sampled_at::DATE AS date, CASE censoring WHEN '<' THEN value / 2 ELSE value END AS working FROM standing
    WHERE is_series
)
SELECT
    station_id, date, parameter, any_value(unit) AS unit, count(*) AS readings,
    coalesce(favg(working) FILTER (statistic = 'mean'), favg(working) FILTER (statistic IS NULL)) AS mean,
    coalesce(min(working) FILTER (statistic = 'minimum'), min(working) FILTER (statistic IS NULL)) AS minimum,
    coalesce(max(working) FILTER (statistic = 'maximum'), max(working) FILTER (statistic IS NULL)) AS maximum
FROM counted GROUP BY station_id, date, parameter ORDER BY station_id, parameter, date;

-- name: decisions
SELECT *, decision <> 'undo' AND arrival = max(arrival) OVER (PARTITION BY reading_id) AS is_in_force
FROM stored.decisions WHERE NOT is_of_a_delivery OR (arrival, commit) IN (SELECT (arrival, commit) FROM in_force)
ORDER BY arrival, reading_id;

-- name: quarantine
SELECT
    readings.* REPLACE (hold_rule AS rule, read_unit AS raw_unit), hold_reason AS message, source_file,
    row_of(cell) AS source_row, id_of(arrival, cell) AS reading_id, verdicts.outcome <> 'held' AS is_resolved
FROM verdicts JOIN weighed AS readings USING (arrival, cell) JOIN deliveries USING (arrival)
WHERE hold_rule IS NOT NULL ORDER BY arrival, cell;

-- name: set_aside
WITH aside AS (
    SELECT arrival, reason, count(*) AS values_set_aside FROM judged_readings
    WHERE outcome IN ('set aside', 'rejected') AND hold_rule IS NULL GROUP BY ALL
    UNION ALL SELECT arrival, reason, values_set_aside FROM stored.set_aside SEMI JOIN in_force USING (arrival, commit)
)
SELECT arrival, reason, source_file, sum(aside.values_set_aside) AS values_set_aside
FROM aside JOIN deliveries USING (arrival)
GROUP BY ALL ORDER BY arrival, reason;

-- name: deliveries
-- A withdrawn delivery keeps the counts that it had on arrival.
WITH counts AS (
    SELECT
        deliveries.*,
        CASE status WHEN 'accepted' THEN coalesce(held, 0) ELSE values_quarantined END AS now_held,
        CASE status WHEN 'accepted' THEN coalesce(aside, 0) ELSE values_set_aside END AS now_aside
    FROM deliveries
    LEFT JOIN (SELECT arrival, count(*) AS held FROM out.quarantine GROUP BY ALL) USING (arrival)
    LEFT JOIN (SELECT arrival, sum(values_set_aside) AS aside FROM out.set_aside GROUP BY ALL) USING (arrival)
)
SELECT * REPLACE (now_held AS values_quarantined, now_aside AS values_set_aside),
    values_read - now_held - now_aside AS values_accepted
FROM counts ORDER BY arrival;

-- name: validations
-- The expectations, and then the other rules wherever one held a value.
WITH expected AS (SELECT * EXCLUDE (commit) FROM stored.validations SEMI JOIN in_force USING (arrival, commit)),
others AS (
    SELECT arrival, rule, parameter, count(*) AS values_failed
    FROM out.quarantine ANTI JOIN expected USING (arrival, rule) GROUP BY ALL
),
sizes AS (
    SELECT arrival, parameter, count(*) AS values_checked FROM weighed
    SEMI JOIN others USING (arrival, parameter) GROUP BY ALL
)
SELECT checks.*, source_file FROM (
    FROM expected UNION ALL BY NAME
    SELECT arrival, rule, parameter AS checked, 'quarantine' AS action, false AS success, values_checked, values_failed
    FROM others JOIN sizes USING (arrival, parameter)
) AS checks JOIN deliveries USING (arrival) ORDER BY arrival, checked, rule;

-- name: restatements
FROM stored.restatements ORDER BY arrival, station_id, sampled_at, parameter;

-- name: daily_estimates
-- A commit's estimates stand up to the first day that any later commit estimated again.
WITH spans AS (
    SELECT station_id, parameter, commit, model, coalesce(min(since) OVER later, 'infinity') AS until FROM stored.daily_fits
    WINDOW later AS (PARTITION BY station_id, parameter ORDER BY commit ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
)
FROM stored.daily_estimates JOIN spans USING (station_id, parameter, commit) WHERE date < until;

-- name: load_changes
FROM stored.load_fits
QUALIFY commit = max(commit) OVER (PARTITION BY station_id, parameter) AND first_year IS NOT NULL
ORDER BY station_id, parameter;

-- name: loads
FROM stored.loads
SEMI JOIN (SELECT station_id, parameter, max(commit) AS commit FROM stored.load_fits GROUP BY ALL)
    USING (station_id, parameter, commit)
ORDER BY station_id, parameter, water_year;

-- name: gauged_series
WITH days AS (FROM stored.daily_fits QUALIFY commit = max(commit) OVER (PARTITION BY station_id, parameter)),
years AS (FROM stored.load_fits QUALIFY commit = max(commit) OVER (PARTITION BY station_id, parameter))
SELECT
    station_id, parameter, gauge, model, samples, last_sample, years.message AS loads_note,
    if(days.inputs_fingerprint <> '', days.message, 'training.targets leaves out daily') AS note
FROM years LEFT JOIN days USING (station_id, parameter) WHERE years.inputs_fingerprint <> ''
ORDER BY station_id, parameter;

-- name: trainings
FROM stored.trainings ORDER BY training_id, target;

-- name: models
-- A model of an earlier WQI profile is not served.
SELECT *, promotion = max(promotion) OVER (PARTITION BY target) AND definition = present AS is_champion
FROM stored.models
JOIN (SELECT target, arg_max(definition, commit) AS present FROM stored.trainings GROUP BY ALL) USING (target)
ORDER BY target, promotion;

-- name: leaderboard
SELECT *, (target, model) IN (SELECT (target, model) FROM out.models WHERE is_champion) AS is_champion
FROM stored.leaderboard SEMI JOIN (FROM out.models WHERE is_champion) USING (target)
QUALIFY training_id = max(training_id) OVER (PARTITION BY target)
ORDER BY target, rank, model;

-- name: metrics
FROM stored.metrics UNION ALL BY NAME FROM given_metrics;

-- name: source_metrics
FROM stored.source_metrics;

-- name: station_metrics
FROM stored.station_metrics;

-- name: drivers
FROM stored.drivers ORDER BY training_id, target, source, share DESC;
