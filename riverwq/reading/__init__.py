"""Reading a file, one way: bytes, then cells, then a plan, then readings. Start at reader.py."""
