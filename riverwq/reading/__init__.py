"""One reader for every file: bytes in, a ledger of values out. Start at `reader.read_file`."""
