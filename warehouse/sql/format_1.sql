-- Format 1 to format 2. Each query is a table of the commit that migrates a store, and `old.x` is a table of format 1.
-- Format 1 kept only the values that it accepted or held. They count until their files have been read again.

-- name: deliveries
SELECT
    * EXCLUDE (commit, values_commit), arrival AS step, 'delivery' AS cause,
    CASE WHEN values_commit IS NOT NULL THEN $commit END AS values_commit,
    values_commit IS NOT NULL AS is_from_format_1,
    $blocks[list_position($sources, named_source)] AS settings_blocks
FROM latest ORDER BY arrival;

-- name: readings
WITH kept AS (
    SELECT * EXCLUDE (commit) FROM old.measurements SEMI JOIN last_read USING (commit)
    UNION ALL BY NAME
    SELECT * EXCLUDE (commit, message, raw_unit), message AS reason, raw_unit AS read_unit, 'held' AS outcome,
        0 AS preference
    FROM old.quarantine SEMI JOIN last_read USING (commit)
)
SELECT
    kept.* EXCLUDE (source_row) REPLACE (nullif(source_sheet, '') AS source_sheet, coalesce(parameter, 'unnamed')
        AS parameter),
    unit, basis, 0 AS variant, false AS is_series,
    -- Their columns are not known, so they are numbered from where no file's columns reach.
    (source_row << 16) + 10000 + row_number() OVER (
        PARTITION BY arrival, source_row ORDER BY source_sheet, parameter, station_id, sampled_at, source_column
    ) AS cell
FROM kept LEFT JOIN built_in USING (parameter);

-- name: stations
SELECT *, false AS says_if_closed FROM old.stations SEMI JOIN last_read USING (commit);

-- name: validations
FROM old.validations SEMI JOIN last_read USING (commit);

-- name: set_aside
FROM old.set_aside SEMI JOIN last_read USING (commit);

-- name: restatements
-- Format 1 worked these out for each run. A later value took over unless an earlier one was of a preferred kind.
WITH accepted AS (
    SELECT measurements.*, source_file
    FROM old.measurements JOIN latest ON measurements.commit = values_commit WHERE status = 'accepted'
    QUALIFY preference = min(preference) OVER (PARTITION BY station_id, sampled_at, parameter
        ORDER BY measurements.arrival)
)
SELECT
    station_id, sampled_at, parameter, arrival, source_file, 'delivery' AS cause,
    value AS new_value, lag(value) OVER same_value AS old_value,
    censoring AS new_censoring, lag(censoring) OVER same_value AS old_censoring,
    lag(source_file) OVER same_value AS old_source_file
FROM accepted
WINDOW same_value AS (PARTITION BY station_id, sampled_at, parameter ORDER BY arrival)
QUALIFY old_source_file IS NOT NULL AND (
    old_censoring IS DISTINCT FROM new_censoring
    OR coalesce(abs(new_value - old_value) > 1e-9 * abs(old_value), old_value IS DISTINCT FROM new_value)
);
