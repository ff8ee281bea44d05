"""Telling people what a run found. A digest is the frames of warehouse/sql/digest.sql, by name."""

import pandas as pd

Digest = dict[str, pd.DataFrame]
