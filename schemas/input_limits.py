"""The largest input that is read. Each is far above real use; past it a file is refused at once."""

MAX_FILE_BYTES = 1 << 30
MAX_UNPACKED_BYTES = 1 << 30
MAX_COLUMNS = 5_000
MAX_SHEET_CELLS = 20_000_000  # a spreadsheet is held whole, empty cells too
MAX_PARQUET_CELLS = 200_000_000
MAX_LINE_BYTES = 1 << 20
MAX_HEADER_ROW = 5_000  # USGS files list every code above their header: 938 lines is ordinary
MAX_READINGS = 20_000_000  # the results in one file
MAX_TEXT_CELLS = 250_000_000  # of a text file, empty ones too
