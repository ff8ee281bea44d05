-- What both reports tell of the whole network. See shown.sql for what these start from.

-- name: parameters
FROM shown ORDER BY parameter;

-- name: programmes
-- Each station's, at the end of the report's span.
SELECT wqi_programmes.* FROM wqi_programmes, span WHERE first_sample < until
QUALIFY first_sample = max(first_sample) OVER (PARTITION BY station_id) ORDER BY station_id;

-- name: limits
FROM limits ORDER BY source <> 'riverwq.toml', limit_name;

-- name: trends
SELECT
    station_id, place, parameter, title, unit, trend, confidence_words, first_year, last_year,
    slope_per_year * factor AS slope_per_year, count(*) OVER () AS total
FROM trends JOIN places USING (station_id) JOIN shown USING (parameter)
WHERE trend IN ('rising', 'falling') AND parameter IN ('wqi', 'ec')
ORDER BY parameter DESC, slope_per_year DESC, station_id LIMIT 300;

-- name: reaches
SELECT
    reach_changes.river, station_id, below.place, upstream_station_id, above.place AS upstream_place, parameter, title,
    unit, upstream_median * factor AS upstream_median, downstream_median * factor AS downstream_median, ratio,
    months_compared, months_higher
FROM reach_changes JOIN places AS below USING (station_id) JOIN shown USING (parameter)
JOIN places AS above ON above.station_id = upstream_station_id
WHERE is_notable ORDER BY greatest(ratio, 1 / ratio) DESC, station_id, parameter;

-- name: river_profiles
-- The rivers with the most stations.
WITH placed AS (
    SELECT station_id, place, coalesce(river, source) AS river, river_km FROM places WHERE river_km IS NOT NULL
),
longest AS (SELECT river FROM placed GROUP BY ALL HAVING count(*) > 1 ORDER BY count(*) DESC, river LIMIT 4),
medians AS (
    SELECT river, river_km, station_id, place, median(COLUMNS(['wqi', 'ec', 'nh4', 'bod5', 'o2', 'po4', 'no3']))
    FROM placed SEMI JOIN longest USING (river) JOIN samples USING (station_id)
    LEFT JOIN (FROM wqi WHERE NOT is_estimate) USING (station_id, sampled_at), span
    WHERE sampled_at >= since AND sampled_at < until GROUP BY ALL
)
SELECT river, river_km, station_id, place, parameter, title, unit, value * factor AS value
FROM medians UNPIVOT (value FOR parameter IN (wqi, ec, nh4, bod5, o2, po4, no3)) JOIN shown USING (parameter)
ORDER BY river, parameter <> 'wqi', title, river_km DESC, station_id;
