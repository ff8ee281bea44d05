-- The standing rules: which reading stands for each station, time and parameter. docs/standing.md says it in words.
--
-- They weigh the view `weighed`: the readings that count at a step. For the present that is one step. To find
-- restatements, it is the steps before and after a change. The statements run in this order.

-- name: keyed
CREATE OR REPLACE MACRO with_keys(readings) AS TABLE
SELECT
    *,
    is_timed(sampled_at) AS has_time,
    hash(step, day_of(station_id, sampled_at)) AS visit,
    -- A series has a value for each zone and statistic, where a sample has one in all.
    hash(step, station_id, parameter, CASE WHEN is_series THEN concat(zone, '/', statistic) END) AS quantity,
    hash(quantity, sampled_at) AS spot,
    coalesce(sampled_at >= refetched_from, false) AS is_refetched,
    -- A decision holds for the same result in any delivery, since labs and agencies send results again.
    hash(
        spot, rounded(value), CASE WHEN value IS NULL THEN raw_value END, censoring, preference, depth_m, rule,
        CASE WHEN station_id IS NULL OR sampled_at IS NULL THEN (arrival, cell) END
    ) AS likeness
FROM query_table(readings);
CREATE OR REPLACE VIEW keyed AS FROM with_keys(weighed);

-- name: decided
-- A decision is on its reading as that was last read, even if its file has since been withdrawn.
CREATE OR REPLACE TABLE decided AS
WITH made AS (
    SELECT step, reading_arrival AS arrival, cell, decision, decided_by || ': ' || reason AS grounds,
        said.arrival AS made_at
    FROM stored.decisions AS said JOIN steps ON said.arrival <= step
    WHERE NOT is_of_a_delivery OR (step, said.arrival, said.commit) IN (SELECT (step, arrival, commit) FROM states)
),
decided_on AS (
    SELECT * REPLACE (coalesce(present_id, station_id) AS station_id), NULL::TIMESTAMP AS refetched_from
    FROM stored.readings JOIN made USING (arrival, cell) JOIN versions USING (arrival, commit)
    LEFT JOIN (SELECT *, former_id AS station_id FROM ids_by_step) USING (step, station_id)
    WHERE since <= step QUALIFY since = max(since) OVER (PARTITION BY step, arrival, cell)
)
SELECT likeness, any_value(spot) AS spot, arg_max(decision, made_at) AS decision, arg_max(grounds, made_at) AS grounds
FROM with_keys(decided_on)
GROUP BY likeness HAVING arg_max(decision, made_at) <> 'undo';

-- name: contested
-- Most readings are alone in their place, and stand as they are. Only the others go through the rules.
CREATE OR REPLACE TABLE contested AS
WITH shared AS (SELECT spot FROM keyed GROUP BY spot HAVING count(*) > 1 UNION SELECT spot FROM decided),
partly_timed AS (
    SELECT visit FROM keyed WHERE NOT is_series GROUP BY visit
    HAVING bool_or(has_time) <> bool_and(has_time)
)
SELECT
    step, arrival, cell, visit, quantity, sampled_at, has_time, zone, parameter, value, censoring, preference, variant,
    depth_m, is_series, is_refetched, outcome, rule, reason, likeness
FROM keyed
WHERE spot IN (FROM shared) OR visit IN (FROM partly_timed) OR outcome = 'held' OR is_refetched;

-- name: placed
-- `state` is null for a reading that may still stand. A rule gives a state only to those that have none.
CREATE OR REPLACE VIEW placed AS
WITH judged AS (
    SELECT
        contested.*, decision,
        CASE
            WHEN is_refetched THEN 'superseded'
            WHEN decision = 'accept' THEN NULL
            WHEN decision = 'reject' THEN 'rejected'
            ELSE outcome
        END AS state,
        CASE
            WHEN is_refetched THEN 'a later fetch of the same days takes its place'
            WHEN decision IS NOT NULL THEN decision || 'ed by ' || grounds
            ELSE reason
        END AS why
    FROM contested LEFT JOIN decided USING (likeness)
),
of_samples AS (FROM judged WHERE NOT is_series AND NOT is_refetched AND state IS DISTINCT FROM 'set aside'),
days AS (
    SELECT visit, count(DISTINCT sampled_at) AS times, min(sampled_at) AS only_time FROM of_samples WHERE has_time
    GROUP BY visit
    -- A file that gives one parameter both with and without a time has two samples.
    HAVING visit NOT IN (
        SELECT visit FROM of_samples GROUP BY visit, arrival, parameter HAVING bool_or(has_time) <> bool_and(has_time)
    )
),
timed AS (SELECT visit, parameter, max(arrival) AS last_timed FROM of_samples WHERE has_time GROUP BY ALL)
-- A result with the day alone belongs to that day's only sample. Where it could correct one of several, it is held.
-- Format 1's values stay where that format had them, so that the upgrade tells what it changes.
SELECT
    judged.*, last_timed,
    NOT (has_time OR is_series OR is_of_format_1(cell)) AS may_move,
    CASE WHEN may_move AND times = 1 THEN only_time ELSE sampled_at END AS placed_at,
    coalesce(may_move AND times > 1 AND last_timed IS NOT NULL, false) AS is_unplaced,
    is_unplaced AND outcome IS NULL AS is_unclear
FROM judged LEFT JOIN days USING (visit) LEFT JOIN timed USING (visit, parameter);

-- name: compared
CREATE OR REPLACE TABLE compared AS
WITH rejections AS (FROM placed WHERE rule = 'rejected_by_lab' AND state = 'rejected'),
-- A later file that marks a result as rejected takes it out. With the day alone, its value says which one.
retracted AS (
    SELECT
        *,
        (state IS NULL OR state = 'held') AND decision IS DISTINCT FROM 'accept' AND EXISTS (
            FROM rejections AS later
            WHERE (later.quantity, later.visit, later.preference) = (one.quantity, one.visit, one.preference)
                AND later.arrival > one.arrival
                AND (later.placed_at = one.placed_at OR later.is_unplaced AND later.value IS NOT NULL)
                AND (later.value IS NULL OR rounded(later.value) = rounded(one.value))
                AND (later.depth_m = one.depth_m) IS NOT false
        ) AS is_retracted
    FROM placed AS one
),
screened AS (
    SELECT * REPLACE (
        CASE
            WHEN is_retracted THEN 'rejected'
            WHEN is_unclear AND state IS NULL AND decision IS DISTINCT FROM 'accept' THEN 'held'
            ELSE state
        END AS state,
        CASE WHEN is_retracted THEN 'a later delivery marks it as rejected' ELSE why END AS why
    )
    FROM retracted
),
-- Results compete by kind: the preferred method, then the one nearest the surface. A result that gives no depth or
-- no zone is of the first kind.
kinds AS (
    SELECT
        *,
        coalesce(depth_m, min(depth_m) FILTER (state IS NULL) OVER sample, 0) AS kind_depth,
        coalesce(zone, min(zone) FILTER (state IS NULL) OVER sample, '') AS kind_zone,
        hash(quantity, preference, kind_depth, kind_zone) AS kind
    FROM screened WINDOW sample AS (PARTITION BY quantity, placed_at)
),
-- Replicates are one delivery's results of one kind. A < value sets no floor, and a > value no ceiling.
spread AS (
    SELECT
        *,
        max(value) FILTER (state IS NULL AND censoring IS DISTINCT FROM '<') OVER replicates AS highest,
        min(value) FILTER (state IS NULL AND censoring IS DISTINCT FROM '>') OVER replicates AS lowest
    FROM kinds WINDOW replicates AS (PARTITION BY kind, placed_at, arrival)
),
conflicts AS (
    SELECT
        spread.*,
        coalesce(replicate_gap, (coalesce(replicate_factor, 2) - 1) * abs(lowest)) AS tolerance,
        state IS NULL AND (highest - lowest > tolerance) IS true AS is_conflict
    FROM spread LEFT JOIN built_in USING (parameter)
)
SELECT
    step, arrival, cell, quantity, placed_at, value, censoring, preference, variant, depth_m, kind_depth, kind_zone,
    kind, outcome, decision, why, is_unclear AND last_timed > arrival AS is_clarified,
    CASE WHEN is_conflict AND decision IS DISTINCT FROM 'accept' THEN 'held' ELSE state END AS state,
    CASE
        WHEN outcome = 'held' THEN rule
        WHEN is_unclear THEN 'unclear_sample'
        WHEN is_conflict THEN 'conflicting_replicates'
    END AS hold_rule,
    CASE
        WHEN outcome = 'held' THEN reason
        WHEN is_unclear THEN 'it has no time of day, and the station has several samples that day; give the time'
        WHEN is_conflict THEN printf(
            'the sample has both %.6g and %.6g, too far apart for replicates; if they are of two methods, mark one '
            || '", choice 2" in the source''s `columns` or `parameters`', lowest, highest
        )
    END AS hold_reason
FROM conflicts;

-- name: verdicts
CREATE OR REPLACE TABLE verdicts AS
WITH latest AS (
    -- A later delivery corrects an earlier one. If the correction is then rejected, the old value does not return.
    SELECT * REPLACE (
        CASE
            WHEN state IS NOT NULL THEN state
            WHEN arrival < max(arrival) FILTER (state IS NULL) OVER same_kind THEN 'superseded'
            WHEN arrival < max(arrival) FILTER (state = 'rejected' AND outcome IS NULL) OVER same_kind
                AND decision IS DISTINCT FROM 'accept' THEN 'superseded'
        END AS state
    )
    FROM compared WINDOW same_kind AS (PARTITION BY kind, placed_at)
),
-- Among replicates, a measured value says more than a bound, and the tightest bound most.
best AS (
    SELECT
        quantity, placed_at,
        arg_min(
            {arrival: arrival, cell: cell, kind: kind, preference: preference, kind_depth: kind_depth, variant: variant,
                depth_m: depth_m, censoring: censoring, value: value, decision: decision},
            (preference, kind_depth, kind_zone, censoring IS NOT NULL,
                CASE censoring WHEN '<' THEN value WHEN '>' THEN -value ELSE 0 END, cell)
        ) AS winner
    FROM latest WHERE state IS NULL GROUP BY ALL
),
ranked AS (
    SELECT
        *,
        state IS NULL AND (arrival, cell) = (winner.arrival, winner.cell) AS stands,
        state IS NULL AND (kind, variant) = (winner.kind, winner.variant)
            AND depth_m IS NOT DISTINCT FROM winner.depth_m
            AND censoring IS NULL AS is_averaged,
        state = 'held' AND (
            is_clarified OR (winner.preference <= preference
                AND (winner.arrival > arrival OR winner.decision = 'accept'))
        ) IS true AS is_answered
    FROM latest LEFT JOIN best USING (quantity, placed_at)
),
summed AS (
    SELECT
        quantity, placed_at, list_avg(list_sort(list(value) FILTER (is_averaged))) AS mean,
        -- A value that is only sent again is no news.
        min(arrival) FILTER (
            outcome IS NULL AND value IS NOT DISTINCT FROM winner.value
                AND censoring IS NOT DISTINCT FROM winner.censoring
        ) AS first_arrival
    FROM ranked GROUP BY ALL
)
SELECT
    step, arrival, cell, placed_at, mean, first_arrival, hold_rule, hold_reason, decision,
    CASE
        WHEN stands THEN 'accepted'
        WHEN state IS NULL THEN 'set aside'
        WHEN state = 'held' AND decision = 'dismiss' THEN 'dismissed'
        WHEN is_answered THEN 'superseded'
        ELSE state
    END AS outcome,
    CASE
        WHEN stands OR state IN ('rejected', 'set aside') OR (state = 'held' AND decision = 'dismiss') THEN why
        WHEN state = 'superseded' THEN coalesce(why, 'a later delivery gives this value')
        WHEN is_answered THEN 'a later delivery or a decision gives this value'
        WHEN state = 'held' THEN hold_reason
        WHEN preference > winner.preference THEN 'another result of the sample is preferred'
        WHEN kind_depth > winner.kind_depth THEN 'a reading nearer the surface is kept'
        WHEN kind <> winner.kind THEN 'a reading of the same clock time in another zone is kept'
        WHEN is_averaged THEN 'averaged with its replicate'
        WHEN censoring IS NOT NULL THEN 'a replicate has a more definite value'
        ELSE 'another method or spelling of the same result is kept'
    END AS reason
FROM ranked LEFT JOIN summed USING (quantity, placed_at);

-- name: judged_readings
CREATE OR REPLACE VIEW judged_readings AS
SELECT
    weighed.* EXCLUDE (outcome, reason), hold_rule, hold_reason, decision,
    coalesce(verdicts.outcome, weighed.outcome, 'accepted') AS outcome,
    CASE WHEN verdicts.outcome IS NULL THEN weighed.reason ELSE verdicts.reason END AS reason,
    coalesce(placed_at, sampled_at) AS placed_at,
    coalesce(mean, value) AS standing_value,
    coalesce(first_arrival, arrival) AS first_arrival
FROM weighed LEFT JOIN verdicts USING (step, arrival, cell);

-- name: accepted
CREATE OR REPLACE VIEW accepted AS
SELECT
    step, station_id, placed_at AS sampled_at, parameter, standing_value AS value, unit, basis, censoring, flag,
    arrival, cell, source_sheet, first_arrival, is_series, zone, statistic
FROM judged_readings WHERE outcome = 'accepted';

-- name: derived
-- Nitrate from nitrate + nitrite, and bicarbonate from alkalinity, where they were not measured.
CREATE OR REPLACE TABLE derived AS
WITH sums AS (FROM accepted WHERE parameter IN ('nox', 'alkalinity') AND NOT is_series),
beside AS (
    SELECT
        step, station_id, sampled_at, bool_or(parameter = 'no3') AS has_no3, bool_or(parameter = 'hco3') AS has_hco3,
        max(value) FILTER (parameter = 'no2' AND censoring IS NULL) AS no2,
        max(value) FILTER (parameter = 'ph' AND censoring IS NULL) AS ph
    FROM accepted SEMI JOIN sums USING (step, station_id, sampled_at)
    WHERE parameter IN ('no3', 'no2', 'hco3', 'ph') AND NOT is_series GROUP BY ALL
),
masses AS (SELECT map(list(parameter), list(molar_mass)) AS of FROM built_in)
SELECT sums.* REPLACE (
    CASE parameter WHEN 'nox' THEN 'no3' ELSE 'hco3' END AS parameter,
    CASE parameter WHEN 'nox' THEN 'NO₃' ELSE 'HCO₃' END AS basis,
    array_to_string(list_sort(list_distinct(string_split(concat_ws(', ', flag, 'derived'), ', '))), ', ') AS flag,
    CASE
        WHEN value IS NULL THEN NULL
        WHEN parameter = 'nox' THEN masses.of['no3']
            * greatest(value / masses.of['nox'] - if(censoring IS NULL, coalesce(no2, 0), 0) / masses.of['no2'], 0)
        -- Above pH 8.3, part of the alkalinity is carbonate (pK 10.33 at 25 °C) and hydroxide.
        WHEN ph > 8.3 AND censoring IS NULL THEN masses.of['hco3']
            * greatest(value / masses.of['alkalinity'] - 10 ** (ph - 11), 0) / (1 + 2 * 10 ** (ph - 10.33))
        ELSE value * (masses.of['hco3'] / masses.of['alkalinity'])
    END AS value
)
FROM sums LEFT JOIN beside USING (step, station_id, sampled_at), masses
WHERE CASE parameter WHEN 'nox' THEN has_no3 ELSE has_hco3 END IS NOT true;

-- name: standing
CREATE OR REPLACE VIEW standing AS FROM accepted UNION ALL BY NAME FROM derived;
