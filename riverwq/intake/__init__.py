"""From a file that has arrived to readings that can be stored: what to read, validating it, and decisions."""
