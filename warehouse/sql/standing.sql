-- Which values stand. The statements run in this order.

-- name: deliveries
CREATE OR REPLACE TABLE deliveries AS
FROM stored.deliveries QUALIFY commit = max(commit) OVER (PARTITION BY delivery_id);

-- name: contested
-- Only a sample that is in several deliveries can have a value twice, and most are in one.
CREATE OR REPLACE TABLE contested AS
WITH shared AS (
    SELECT station_id, sampled_at FROM stored.measurements GROUP BY ALL HAVING min(arrival) < max(arrival)
),
repeated AS (
    SELECT station_id, sampled_at, parameter
    FROM stored.measurements SEMI JOIN shared USING (station_id, sampled_at)
    GROUP BY ALL HAVING count(*) > 1
)
SELECT
    station_id, sampled_at, parameter, value, censoring, arrival,
    min(arrival) OVER (PARTITION BY station_id, sampled_at, parameter, value, censoring) AS first_arrival,
    -- A later value takes over unless an earlier one is of a preferred kind.
    preference = min(preference) OVER (same_value ORDER BY arrival) AS took_over,
    row_number() OVER (same_value ORDER BY preference, arrival DESC) = 1 AS stands
FROM stored.measurements SEMI JOIN repeated USING (station_id, sampled_at, parameter)
WINDOW same_value AS (PARTITION BY station_id, sampled_at, parameter);

-- name: standing
CREATE OR REPLACE VIEW standing AS
SELECT measurements.*, coalesce(first_arrival, arrival) AS first_arrival
FROM stored.measurements LEFT JOIN contested USING (station_id, sampled_at, parameter, arrival)
WHERE stands IS NOT false;

-- name: held
-- A row whose station or date was at fault is known again by the other of the two, and by its values: by three,
-- since detection limits repeat every month, or by one in the lab's answer to held_values.csv.
CREATE OR REPLACE TABLE held AS
WITH keyed AS (
    SELECT station_id, sampled_at, parameter, max(arrival) AS arrival
    FROM stored.measurements SEMI JOIN stored.quarantine USING (station_id, sampled_at, parameter)
    GROUP BY ALL
),
unplaced AS (
    FROM stored.quarantine WHERE rule IN ('no_station', 'unreadable_date', 'impossible_date')
),
given_again AS (
    SELECT unplaced.*, later.arrival AS later, later.sampled_at::VARCHAR AS mended
    FROM unplaced JOIN stored.measurements AS later USING (station_id, parameter, value)
    UNION ALL BY NAME
    SELECT unplaced.*, later.arrival AS later, later.station_id AS mended
    FROM unplaced JOIN stored.measurements AS later USING (sampled_at, parameter, value)
),
placed AS (
    SELECT DISTINCT arrival, source_sheet, source_row, true AS is_placed FROM given_again WHERE later > arrival
    GROUP BY arrival, source_sheet, source_row, mended, later
    HAVING count(DISTINCT source_column) >= 3 OR later IN (SELECT arrival FROM deliveries WHERE source = 'held_values')
)
SELECT held.*, coalesce(keyed.arrival > held.arrival OR is_placed, false) AS is_resolved
FROM stored.quarantine AS held
LEFT JOIN placed USING (arrival, source_sheet, source_row)
LEFT JOIN keyed USING (station_id, sampled_at, parameter);

-- name: stations
-- Each fact is the latest given. A station belongs to the source that first gave it results.
CREATE OR REPLACE TABLE stations AS
SELECT
    station_id,
    arg_max(name, arrival) AS name,
    arg_max(river, arrival) AS river,
    arg_max(river_km, arrival) AS river_km,
    arg_max(latitude, arrival) AS latitude,
    arg_max(longitude, arrival) AS longitude,
    first(source ORDER BY values_read = 0, arrival) AS source
FROM stored.stations JOIN deliveries USING (arrival)
GROUP BY ALL;
