-- What both reports' queries start from. The statements run in this order.
-- `span` has the times `since` and `until` which the report is of. `bases` has the parameters that are
-- shown on another basis than they are stored in.

-- name: shown
CREATE OR REPLACE TEMP TABLE shown AS
SELECT
    parameter, title, coalesce(factor, 1) AS factor,
    CASE WHEN parameter <> 'ph' AND unit NOT IN ('', 'unitless')
        THEN concat(unit, ' as ' || coalesce(bases.basis, parameters.basis)) END AS unit,
    concat(unit, ' as ' || parameters.basis) AS stored_unit
FROM parameters LEFT JOIN bases USING (parameter)
UNION ALL SELECT 'wqi', 'Water Quality Index', 1, NULL, NULL;

-- name: shown_limits
-- A limit on a formula's value keeps its own unit, and is known by its own name.
CREATE OR REPLACE TEMP TABLE shown_limits AS
SELECT
    limit_name, statistic, period, is_of_a_profile, limits.unit IS NOT DISTINCT FROM stored_unit AS is_on_results,
    if(is_on_results, shown.title, limits.title) AS title, if(is_on_results, factor, 1) AS factor,
    if(is_on_results, shown.unit, limits.unit) AS unit,
    limits.title AS limit_title
FROM limits JOIN shown USING (parameter);

-- name: places
CREATE OR REPLACE TEMP TABLE places AS
SELECT *, CASE WHEN name <> station_id THEN name || ' (' || station_id || ')' ELSE station_id END AS place FROM stations;
