"""What is declared once: parameters, vocabulary, presets, tables, settings, expectations and errors."""

from typing import Literal, get_args

TargetName = Literal["ec", "wqi", "wqi_partial", "ec_forecast", "wqi_forecast", "daily"]
TARGET_NAMES: tuple[TargetName, ...] = get_args(TargetName)
