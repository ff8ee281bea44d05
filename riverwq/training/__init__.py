"""One engine that trains, ranks and serves every target. Start at `engine.train`."""
