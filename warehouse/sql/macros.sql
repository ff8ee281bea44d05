-- name: macros
-- A cell is a reading's sheet, row and column in one number; schemas/records.py takes an id apart again.
CREATE MACRO row_of(cell) AS (cell >> 16) & 4294967295;
CREATE MACRO id_of(arrival, cell) AS concat(
    'd', arrival, 's' || nullif((cell >> 48) + 1, 1), 'r', row_of(cell), 'c' || nullif(cell & 65535, 0)
);
-- Format 1 did not keep a value's column; see format_1.sql.
CREATE MACRO is_of_format_1(cell) AS cell & 65535 > 10000;
-- Spreadsheets and databases write midnight where they have only the day.
CREATE MACRO is_timed(moment) AS epoch_us(moment) % 86400000000 <> 0;
CREATE MACRO day_of(station_id, moment) AS hash(station_id, moment::DATE);
-- One result in two units differs in its last bits.
CREATE MACRO rounded(value) AS TRY_CAST(value AS FLOAT);
-- A step is a delivery, a re-reading, a withdrawal or a decision. This one is later than them all.
CREATE MACRO last_step() AS 2147483647;
