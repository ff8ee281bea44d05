"""A gauged station's days between the samples, and its loads."""
