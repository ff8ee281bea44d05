"""When a target is trained again."""

from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.metadata import version

import pandas as pd
import xgboost

from riverwq.training.targets import Target
from schemas.declarations import fingerprint
from schemas.records import Promotion, TrainingRecord
from schemas.settings import Settings

LEAST_LIVE_OBSERVATIONS = 10
MODEL_FORMAT = 2  # raised when the inputs of a target change, since its stored models then cannot be served


@cache
def library_versions() -> str:
    """A stored model is loaded only under the versions that fitted it."""
    versions = {name: version(name) for name in ("riverwq", "scikit-learn", "numpy", "skops")}
    others = {"xgboost": xgboost.__version__, "model format": str(MODEL_FORMAT)}
    return ", ".join(f"{name} {number}" for name, number in (versions | others).items())


@dataclass(frozen=True)
class Conditions:
    """What a training starts from, kept with it so that later runs can tell what has changed."""

    month: date
    samples: int
    settings_hash: str
    definition: str
    libraries: str

    @classmethod
    def now(cls, target: Target, samples: pd.DataFrame, settings: Settings, month: date) -> Conditions:
        count = int(samples[target.quantity].notna().sum())
        return cls(
            month, count, fingerprint(settings.training.method), target.definition(settings.wqi), library_versions()
        )

    def recorded(
        self, training_id: int, target: str, status: str, reason: str, message: str | None = None
    ) -> TrainingRecord:
        return TrainingRecord(training_id, target, status, reason, **vars(self), message=message)

    def can_serve(self, record: Promotion) -> bool:
        return (record.libraries, record.definition) == (self.libraries, self.definition)


def why_due(now: Conditions, last: TrainingRecord | None, live: pd.DataFrame, settings: Settings) -> str | None:
    """`last` is the target's latest row of `trainings`; `live` holds the champion's predictions since, as scored."""
    training = settings.training
    if last is None:
        return "it has not been trained"
    if last.libraries != now.libraries:
        return "libraries changed"
    if (last.settings_hash, last.definition) != (now.settings_hash, now.definition):
        return "settings changed"
    if last.status == "failed":
        return "its last training failed"
    if last.status == "skipped":
        return "there is more data" if now.samples != last.samples else None
    if now.samples >= last.samples * (1 + training.growth) - 1e-9:
        return f"there is {now.samples / last.samples - 1:.0%} more data"
    months = 12 * (now.month.year - last.month.year) + now.month.month - last.month.month
    if months < 0:
        return "its last training was dated in the future"
    if months >= training.every_months:
        return f"{months} months have passed"
    if (ratio := live_error_ratio(live)) > training.drift:
        return f"its live error is {ratio:.1f} times the validated one"
    return None


def live_error_ratio(live: pd.DataFrame) -> float:
    """A median, so that one slip in a lab's file does not retrain a model."""
    scored = live.dropna(subset="observed")
    if len(scored.drop_duplicates(["station_id", "sampled_at"])) < LEAST_LIVE_OBSERVATIONS:
        return 0.0
    return float(((scored["observed"] - scored["predicted"]).abs() / scored["typical_error"]).median())
