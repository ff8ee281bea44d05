"""The daily models by name. Each is made for one series, since WRTDS's least numbers must suit its length."""

from collections.abc import Callable

from riverwq.models import WRTDS, FlowProcess, M5PRegressor, MaternProcessRegressor, WRTDSKalman
from riverwq.models.gauged import DailyModel, GaugedSamples
from riverwq.models.simple_daily import Interpolation, LastSample, OnFlowHistory

DEFAULT_MODEL = "flow process"  # it is served until there are enough samples to rank the others
LEAST_DAYS, LEAST_DETECTS = 20, 10


def _wrtds(samples: GaugedSamples) -> WRTDS:
    """EGRET's least numbers, or lower ones on a record that is too short for those."""
    return WRTDS(min_samples=min(100, 2 * len(samples) // 3), min_detects=min(50, 2 * samples.detects // 3))


DAILY_MODELS: dict[str, Callable[[GaugedSamples], DailyModel]] = {
    DEFAULT_MODEL: lambda _: FlowProcess(min_samples=LEAST_DAYS, min_detects=LEAST_DETECTS),
    "WRTDS": _wrtds,
    "WRTDS-Kalman": lambda samples: WRTDSKalman(_wrtds(samples)),
    "M5P": lambda _: OnFlowHistory(M5PRegressor(random_state=0)),
    "GP": lambda _: OnFlowHistory(MaternProcessRegressor(alpha=0.15, tuning_rows=60, random_state=0)),
    "last sample": lambda _: LastSample(),
    "interpolation": lambda _: Interpolation(),
}
