"""Trends and yearly statistics of each station and parameter, with non-detects."""
