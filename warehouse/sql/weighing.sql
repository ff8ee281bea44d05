-- The readings that the standing rules weigh, at each step of the table `steps`.

-- name: states
-- The deliveries that count at each step. A fetch takes the place of earlier ones, from its first day on.
CREATE OR REPLACE TABLE states AS
SELECT
    step, arrival, commit,
    min(window_start) OVER (
        PARTITION BY step, feed ORDER BY arrival ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING
    ) AS refetched_from
FROM steps JOIN versions ON step >= since AND step < until;
CREATE OR REPLACE TABLE ids_by_step AS FROM ids_given_by(states);

-- name: known
CREATE OR REPLACE VIEW known AS
SELECT readings.* REPLACE (coalesce(present_id, station_id) AS station_id), readings.station_id AS given_id
FROM stored.readings LEFT JOIN present_ids ON former_id = station_id;

-- name: present
CREATE OR REPLACE VIEW weighed AS FROM known JOIN states USING (arrival, commit);

-- name: answered
-- For the present alone. A held reading is answered by its corrected value. One whose station or date was at fault
-- is also known again by the other of the two, and by its values: by three, since detection limits repeat every
-- month, or by one in a returned held_values.csv. Only those of the row's parameters that came again are closed.
UPDATE verdicts SET outcome = 'superseded', reason = 'a later delivery gives this value'
WHERE outcome = 'held' AND (
    id_of(arrival, cell) IN (SELECT answers FROM weighed WHERE answers IS NOT NULL)
    OR (arrival, cell) IN (
        WITH unplaced AS (FROM weighed WHERE rule IN ('no_station', 'unreadable_date', 'impossible_date')),
        later AS (FROM weighed WHERE outcome IS NULL AND answers IS NULL),
        given_again AS (
            SELECT unplaced.arrival, unplaced.cell, later.arrival AS given_in, station_id, later.sampled_at
            FROM unplaced JOIN later USING (station_id, parameter, value)
            UNION ALL
            SELECT unplaced.arrival, unplaced.cell, later.arrival, later.station_id, sampled_at
            FROM unplaced JOIN later USING (sampled_at, parameter, value)
        ),
        mended AS (
            SELECT arrival, cell >> 16 AS line, station_id, sampled_at FROM given_again WHERE given_in > arrival
            GROUP BY arrival, line, station_id, sampled_at, given_in
            HAVING count(DISTINCT cell) >= 3
                OR given_in IN (SELECT arrival FROM deliveries WHERE source = 'held_values')
        )
        SELECT (unplaced.arrival, unplaced.cell)
        FROM unplaced JOIN mended ON (mended.arrival, line) = (unplaced.arrival, unplaced.cell >> 16)
        JOIN later ON (later.station_id, later.sampled_at, later.parameter)
            = (mended.station_id, mended.sampled_at, unplaced.parameter) AND later.arrival > unplaced.arrival
    )
);
