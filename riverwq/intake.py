"""A delivery's whole way from bytes to accepted values. `run` and `check` both take it."""

from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from riverwq.reading.duplicates import keep_one_of_each, sample_numbers
from riverwq.reading.mislabelled import hold_mislabelled
from riverwq.reading.reader import Reading, read_file
from riverwq.validation import validate
from schemas.sources import Source


@dataclass
class Intake:
    reading: Reading
    accepted: pd.DataFrame
    quarantined: pd.DataFrame
    validations: pd.DataFrame

    @property
    def counts(self) -> dict[str, int]:
        return {
            "values_read": len(self.reading.ledger.values),
            "values_accepted": len(self.accepted),
            "values_quarantined": len(self.quarantined),
            "values_set_aside": self.reading.ledger.aside.total(),
        }


def take_in(data: bytes, source: Source, as_reported: bool = False) -> Intake:
    """`as_reported` keeps impossible values, to repeat a paper that kept them."""
    reading = read_file(data, source)
    ledger = reading.ledger
    validations = validate(ledger, datetime.now(), check_values=not as_reported)
    samples = sample_numbers(ledger.values)
    keep_one_of_each(ledger, samples)
    if not as_reported:
        hold_mislabelled(ledger, samples)
    return Intake(reading, ledger.accepted, ledger.quarantined, validations)
