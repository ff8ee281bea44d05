"""The two papers' studies, as published."""
