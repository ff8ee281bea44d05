"""A seeded, synthetic river for the demo and the benchmarks. No accuracy figure comes from it."""

from datetime import date

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from riverwq.chemistry import ec_from_ions
from schemas.parameters import CODES, PARAMETERS

RIVER = "Synthetic River"
TITLE = "Synthetic River (demo data, not real measurements)"
_STATIONS_PER_RIVER = 20
_TYPICAL_SHARE = 0.02  # of the way up a usual range, whose top is a badly polluted river
_DECIMALS = {"ec": 0, "tds": 0, "nh4": 3, "no2": 3, "po4": 3, "water_temp": 1, "tss": 1, "hco3": 1}


def synthetic_stations(count: int) -> pd.DataFrame:
    """Numbered from the source down. Every twenty make one river."""
    river, place = np.divmod(np.arange(count), _STATIONS_PER_RIVER)
    km = 30 * (min(count, _STATIONS_PER_RIVER) - place) - 18
    return pd.DataFrame(
        {
            "station": [f"SYN-{number + 1:02}" for number in range(count)],
            "name": [f"Synthetic station at km {distance}" for distance in km],
            "river": [f"{RIVER} {number + 1}" if number else RIVER for number in river],
            "river km": km,
            # In the open ocean, where nobody could take it for a real river.
            "latitude": (-40 - river - km / 250 + 0.1 * np.sin(km / 25)).round(4),
            "longitude": (-25 - km / 110).round(4),
        }
    )


def synthetic_samples(stations: int, months: int, last_month: date, seed: int = 0) -> pd.DataFrame:
    """One sample a station and month, with every parameter of the `samples` table, in order of month."""
    rng, shape = np.random.default_rng(seed), (months, stations)

    def scatter(sd: float) -> np.ndarray:
        return np.exp(rng.normal(0, sd, shape))

    month = np.datetime64(last_month, "M") - np.arange(months)[::-1, None]
    angle = 2 * np.pi * (month.astype(int) % 12) / 12
    on_river = min(stations, _STATIONS_PER_RIVER)
    downstream = (np.arange(stations) % on_river) / max(on_river - 1, 1)
    below_town = np.where(downstream > 0.5, np.exp(-4 * (downstream - 0.5)), 0)  # its sewage fades downstream
    years = np.arange(-months, 0)[:, None] / 12

    # Wet and dry spells last for months, and snowmelt comes in April. High flow dilutes the salts.
    spell = lfilter([1], [1, -0.75], rng.normal(0, 0.2, (months, 1)), axis=0)
    wetness = np.exp(0.6 * np.cos(angle - np.pi / 2) + spell) * scatter(0.12)
    warmth = np.clip(11 - 10.5 * np.cos(angle - 0.2) + 2 * downstream + rng.normal(0, 1.2, shape), 0.1, None)
    salt = (1 + 1.6 * downstream) * wetness**-0.45 * np.exp(0.012 * years)
    sewage = below_town * wetness**-0.6 * scatter(0.3)
    bod5 = (1.3 + 0.05 * warmth + 3.5 * sewage) * scatter(0.15)
    values = {
        "discharge": (4 + 60 * downstream) * wetness,
        "water_temp": warmth,
        "ph": 7.7 + 0.02 * warmth - 0.3 * sewage + rng.normal(0, 0.1, shape),
        "ca": 48 * salt**0.5 * scatter(0.06),
        "mg": 11 * salt**0.8 * scatter(0.08),
        "na": (16 * salt**1.5 + 14 * sewage) * scatter(0.08),
        "k": (2.5 * salt**0.5 + 2 * sewage) * scatter(0.1),
        "cl": (18 * salt**1.5 + 18 * sewage) * scatter(0.1),
        "so4": 36 * salt**1.1 * scatter(0.1),
        "nh4": (0.09 + 2.2 * sewage * (1.2 - warmth / 40)) * scatter(0.3),
        "no3": (3 + 9 * downstream) * (1.3 - warmth / 35) * wetness**0.2 * scatter(0.18),
        "no2": (0.02 + 0.25 * sewage) * scatter(0.35),
        "po4": (0.08 + 0.7 * sewage) * scatter(0.25),
        "bod5": bod5,
        "tss": (7 + 7 * downstream) * wetness**0.8 * scatter(0.3),
        "o2": np.clip(14.4 * np.exp(-0.0235 * warmth) - 0.55 * bod5 + rng.normal(0, 0.45, shape), 0.5, None),
    }
    samples = pd.DataFrame({code: column.ravel() for code, column in values.items()})
    # Bicarbonate closes the charge balance, up to the lab's error.
    charge = sum(
        samples[ion] / PARAMETERS[ion].molar_mass * PARAMETERS[ion].charge
        for ion in ("ca", "mg", "na", "k", "cl", "so4", "no3")
    )
    samples["hco3"] = np.maximum(charge, 0.4) * PARAMETERS["hco3"].molar_mass * scatter(0.03).ravel()
    samples["ec"] = 0.96 * ec_from_ions(samples) * scatter(0.015).ravel()
    residue = samples[["ca", "mg", "na", "k", "cl", "so4", "no3"]].sum(axis=1) + 0.49 * samples["hco3"] + 12
    samples["tds"] = residue * scatter(0.035).ravel()

    days = month.astype("datetime64[D]") + rng.integers(2, 24, (months, 1)) + np.arange(stations) % 3
    keys = {"station": np.tile(synthetic_stations(stations)["station"], months), "date": days.ravel()}
    return pd.DataFrame(keys | {code: samples[code].round(_DECIMALS.get(code, 2)) for code in CODES})


def synthetic_discharge(samples: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Each station's daily discharge to the end of its last month: storms, on a line through its samples' flows."""
    rng, records = np.random.default_rng(seed), []
    for station, rows in samples.groupby("station"):
        first, last = rows["date"].min().replace(day=1), rows["date"].max() + pd.offsets.MonthEnd(0)
        days = pd.date_range(first, last)
        storms = lfilter([1], [1, -0.8], rng.exponential(0.4, len(days)) * (rng.random(len(days)) < 0.1))
        sampled = days.get_indexer(rows["date"])
        base = np.interp(np.arange(len(days)), sampled, np.log(rows["discharge"]) - storms[sampled])
        records.append(pd.DataFrame({"station": station, "date": days, "discharge": np.exp(base + storms).round(2)}))
    return pd.concat(records)


def demo_files(last_month: date, stations: int = 8, months: int = 108, seed: int = 0) -> dict[str, bytes]:
    """Deliveries in order of arrival, with a few of the faults that real ones have."""
    samples = synthetic_samples(stations, months, last_month, seed)
    rng = np.random.default_rng(seed)
    cells = samples.astype("str")
    cells.loc[samples["no2"] < 0.01, "no2"] = "<0.01"
    for gap in (["so4", "cl"], ["tss"], ["ec"], ["tds"]):
        cells.loc[rng.random(len(cells)) < 0.01, gap] = ""

    history, latest = cells.iloc[:-stations].copy(), cells.iloc[-stations:].copy()
    saturation, mangled, negative, slipped = rng.choice(len(history) - 1, 4, replace=False)
    history.loc[saturation, "o2"] = "87"
    history.loc[mangled, "bod5"] = "3-May"
    history.loc[negative, "po4"] = "-0.05"
    history.loc[slipped, "ec"] = str(samples["ec"][slipped] / 10)
    mistyped = history.index[-1]
    history.loc[mistyped, "tss"] = str(samples["tss"][mistyped] * 10)
    latest.iloc[-2:, latest.columns.get_loc("bod5")] = ""  # still incubating
    latest.iloc[min(1, stations - 1), latest.columns.get_loc("nh4")] = "6.4"  # a spill

    correction = samples.loc[[mistyped], ["station", "date", "tss"]].melt(["station", "date"], var_name="parameter")
    return {
        "synthetic_1_stations.csv": synthetic_stations(stations).to_csv(index=False).encode(),
        "synthetic_2_history.csv": history.to_csv(index=False).encode(),
        "synthetic_3_last_month.csv": _as_a_lab_saves_it(latest),
        "synthetic_4_correction.csv": correction.assign(unit="mg/L").to_csv(index=False).encode(),
        "synthetic_5_survey.csv": _survey(samples.iloc[-12 * stations :], rng).to_csv(index=False).encode(),
        "synthetic_6_logger.csv": _logger(samples.iloc[-1], rng).to_csv(index=False).encode(),
        "synthetic_7_gauge.csv": synthetic_discharge(samples[samples["station"] == samples["station"].iloc[-1]], seed)
        .to_csv(index=False)
        .encode(),
    }


def _survey(samples: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A year of the rest of the catalogue, made from each parameter's usual range, as a long table."""
    visits, parts = samples[["station", "date"]], []
    for parameter in (one for one in PARAMETERS.values() if one.usual and not (one.in_samples or one.fractions)):
        low, high = parameter.usual or (0, 1)
        typical = low + (high - low) * (0.45 if parameter.unit == "%" else _TYPICAL_SHARE)
        values = [f"{value:.3g}" for value in typical * np.exp(rng.normal(0, 0.15, len(visits)))]
        parts.append(visits.assign(parameter=parameter.code, result=values, unit=parameter.unit))
    parts.append(visits.assign(parameter="Caffeine", result="<20", unit="ng/L"))  # the catalogue does not have it
    survey = pd.concat(parts).assign(**{"sample type": "Routine"})
    return pd.concat([survey, survey.tail(1).assign(**{"sample type": "Field blank"})])


def _logger(sample: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """The week before a sample, hour by hour."""
    times = pd.date_range(end=sample["date"], periods=7 * 24, freq="h")
    daily = np.sin(2 * np.pi * (times.hour - 9) / 24)
    ec, warmth = sample["ec"] * (1 + rng.normal(0, 0.01, len(times))), sample["water_temp"] + 0.5 * (1 + daily)
    return pd.DataFrame(
        {"station": sample["station"], "time": times, "EC (µS/cm)": ec.round(), "Temp (°C)": np.round(warmth, 1)}
    )


def _as_a_lab_saves_it(cells: pd.DataFrame) -> bytes:
    codes = list(CODES)
    table = cells.assign(date=pd.to_datetime(cells["date"]).dt.strftime("%d.%m.%Y"))
    table[codes] = table[codes].replace(r"\.", ",", regex=True)
    table.columns = ["Station", "Date", *(f"{code.upper()} [{PARAMETERS[code].unit}]" for code in codes)]
    return f"{TITLE}\n\n{table.to_csv(sep=';', index=False)}".encode()
