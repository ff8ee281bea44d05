-- What the blanks and the duplicates say of the sampling. The statements run in this order.

-- name: checks
-- The reader's reason quotes the cell that made a reading a check, whichever column that was in.
CREATE OR REPLACE TABLE checks AS
WITH named AS (
    SELECT
        arrival, cell, station_id, sampled_at, parameter, value, censoring, detection_limit, unit,
        lower(concat_ws(' | ', sample_type, medium, if(rule = 'not_a_station', given_id, NULL),
            regexp_extract(reason, '''(.*)''', 1))) AS said,
        reason LIKE 'samp_type_cd is ''2''%' AS is_usgs_blank
    FROM weighed WHERE outcome = 'set aside' AND rule IN ('quality_control', 'not_kept', 'not_a_station')
        AND NOT is_series
),
kinds AS (
    SELECT *, CASE
        WHEN regexp_matches(said, 'spike|surrogate|calibration (check|standard)|reference') THEN NULL
        WHEN regexp_matches(said, '\b(field|trip|travel|equipment|rinsate|bottle|filter)[ _-]*b(lank)?|\b(fb|tb|eb)\b')
            OR contains(said, 'feldblind') THEN 'field blank'
        WHEN regexp_matches(said, '\b(lab\w*|method|reagent|instrument|calibration)\b.*blank|\blab[ _-]*b(lank)?\b|\bmb\b')
            THEN 'lab blank'
        WHEN is_usgs_blank OR regexp_matches(said, 'blank|blanc|branco|bianco|blind(wert|probe)|rinsate|холост|nollan')
            THEN 'blank'
        WHEN regexp_matches(said, '\blab\w*[ _-]*(dup|replicate|split|d\b)') THEN 'lab duplicate'
        WHEN regexp_matches(said, '\bdup|replicate') THEN 'duplicate'
    END AS check_name
    FROM named
)
-- A later file corrects a check, or only sends it again.
FROM kinds WHERE check_name IS NOT NULL
QUALIFY arrival = max(arrival) OVER (PARTITION BY station_id, sampled_at, parameter, said);

-- name: blanks
-- Pure water has a pH, a temperature, oxygen and a little conductivity of its own.
CREATE OR REPLACE TABLE blanks AS
SELECT
    *,
    censoring IS DISTINCT FROM '<'
        AND value > greatest(0, detection_limit, if(parameter = 'ec', 5, 0)) IS true AS is_detected
FROM checks
WHERE check_name LIKE '%blank' AND parameter NOT IN ('ph', 'water_temp', 'o2', 'o2_saturation', 'discharge', 'stage');

-- name: contaminated
-- A blank's visit is its station's samples of that day. One with no station of its own travelled with all the
-- samples that its file has for that day. A blank that does not say where it was made is taken as the field's.
CREATE OR REPLACE TABLE contaminated AS
WITH detected AS (
    SELECT arrival, cell, station_id, sampled_at::DATE AS day, parameter FROM blanks
    WHERE is_detected AND check_name <> 'lab blank'
),
that_day AS (
    SELECT *, sampled_at::DATE AS day FROM standing
    WHERE NOT is_series AND day IN (SELECT day FROM detected)
)
SELECT detected.arrival, detected.cell, that_day.station_id, sampled_at, that_day.parameter
FROM detected JOIN that_day ON that_day.day = detected.day
    AND that_day.parameter IN (detected.parameter, CASE detected.parameter WHEN 'nox' THEN 'no3' END)
WHERE censoring IS DISTINCT FROM '<' AND CASE
    WHEN (detected.station_id, detected.day) IN (SELECT (station_id, day) FROM that_day)
        THEN that_day.station_id = detected.station_id
    ELSE that_day.arrival = detected.arrival
END;

-- name: duplicates
-- One that was set aside as a check is compared with the value that stands nearest in time on its day. One that was
-- weighed as a sample is compared with its file's first result of the same kind.
CREATE OR REPLACE TABLE duplicates AS
WITH marked AS (SELECT *, sampled_at::DATE AS day FROM checks WHERE check_name LIKE '%duplicate'),
that_day AS (
    SELECT station_id, parameter, sampled_at AS taken_at, sampled_at::DATE AS day,
        struct_pack(arrival, cell, value, censoring) AS original
    FROM standing WHERE NOT is_series AND day IN (SELECT day FROM marked)
)
SELECT arrival, cell, station_id, sampled_at, parameter, value, censoring, unit, check_name, original
FROM marked LEFT JOIN that_day USING (station_id, parameter, day)
QUALIFY row_number() OVER (PARTITION BY arrival, cell ORDER BY abs(epoch(taken_at - sampled_at)), taken_at) = 1
UNION ALL
SELECT
    arrival, cell, station_id, placed_at, parameter, value, censoring, unit, 'duplicate',
    first(struct_pack(arrival, cell, value, censoring)) OVER same_kind AS original
FROM verdicts JOIN weighed USING (arrival, cell)
WHERE weighed.outcome IS NULL AND verdicts.outcome <> 'rejected' AND NOT is_series
WINDOW same_kind AS (
    PARTITION BY arrival, station_id, placed_at, parameter, fraction, depth_m, method, raw_name, raw_unit, zone
    ORDER BY preference, cell
)
QUALIFY (original).cell <> cell AND arrival = max(arrival) OVER (PARTITION BY station_id, placed_at, parameter)
    -- Results that the file tells apart are of two methods, unless it calls one a duplicate.
    AND (
        (variant, preference) IS NOT DISTINCT FROM first((variant, preference)) OVER same_kind
        OR regexp_matches(lower(sample_type), 'dup|rep|split|doublon|doppel')
    );
