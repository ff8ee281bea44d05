"""Judging results against limits: the rules of schemas.limit_rules, and the standards of the WQI's profiles."""
