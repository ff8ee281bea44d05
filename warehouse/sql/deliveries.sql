-- What the stored deliveries add up to, apart from their readings. The statements run in this order.

-- name: versions
-- Each time that a delivery was read, with the steps from which and until which it counts.
CREATE OR REPLACE TABLE versions AS
SELECT
    arrival, values_commit AS commit, source || '/' || source_file AS feed, window_start, step AS since,
    lead(step, 1, last_step() + 1::BIGINT) OVER (PARTITION BY arrival ORDER BY step, stored.deliveries.commit) AS until
FROM stored.deliveries
QUALIFY status = 'accepted';

-- name: deliveries
CREATE OR REPLACE TABLE deliveries AS
FROM stored.deliveries QUALIFY commit = max(commit) OVER (PARTITION BY arrival) AND status <> 'waiting';

-- name: in_force
CREATE OR REPLACE VIEW in_force AS SELECT last_step() AS step, arrival, commit FROM versions WHERE until > last_step();

-- name: present_ids
-- A former id stands for the station that has it now, through any number of changes.
CREATE OR REPLACE MACRO ids_given_by(counted) AS TABLE
WITH RECURSIVE said AS (
    SELECT step, station_id, arg_max(former_ids, arrival) AS former_ids, max(arrival) AS arrival
    FROM stored.stations JOIN query_table(counted) USING (arrival, commit) WHERE former_ids IS NOT NULL GROUP BY ALL
),
renamed AS (
    SELECT step, former_id, arg_max(station_id, arrival) AS station_id
    FROM (SELECT *, unnest(string_split(former_ids, ', ')) AS former_id FROM said) GROUP BY ALL
),
followed AS (
    SELECT step, former_id, station_id AS present_id, 1 AS changes FROM renamed
    UNION ALL
    SELECT step, followed.former_id, renamed.station_id, changes + 1
    FROM followed JOIN renamed USING (step) WHERE renamed.former_id = present_id AND changes < 20
)
SELECT step, former_id, arg_max(present_id, changes) AS present_id FROM followed GROUP BY ALL;
CREATE OR REPLACE TABLE present_ids AS SELECT former_id, present_id FROM ids_given_by(in_force);

-- name: stations
-- Each fact is the latest given. A station belongs to the source that first gave it results.
CREATE OR REPLACE TABLE stations AS
WITH facts AS (
    SELECT stations.* REPLACE (coalesce(present_id, station_id) AS station_id), present_id IS NULL AS is_present
    FROM stored.stations SEMI JOIN in_force USING (arrival, commit)
    LEFT JOIN present_ids ON former_id = station_id
)
SELECT
    station_id,
    arg_max(COLUMNS(['name', 'river', 'river_km', 'latitude', 'longitude', 'groups']), (is_present, arrival)),
    (SELECT string_agg(former_id, ', ' ORDER BY former_id) FROM present_ids WHERE present_id = station_id)
        AS former_ids,
    arg_max_null(closed, arrival) FILTER (says_if_closed AND is_present) AS closed,
    first(source ORDER BY values_read = 0, arrival) AS source
FROM facts JOIN deliveries USING (arrival)
GROUP BY station_id;
