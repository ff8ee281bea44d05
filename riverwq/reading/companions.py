"""In a wide table, which results a column of signs, detection limits or units belongs to."""

from riverwq.reading.layout import Layout, Results
from riverwq.reading.names import Meaning
from riverwq.reading.numbers import starts_with_number
from riverwq.reading.roles import COMPANIONS
from riverwq.reading.words import key, tokens
from schemas.parameters import PARAMETERS


def attach_companions(layout: Layout, named: dict[int, tuple[str, Meaning]], rows: list[list[str]]) -> None:
    for position, (role, meaning) in named.items():
        kin = [results for results in layout.results if results.meaning == meaning]
        kin = kin or [results for results in layout.results if results.meaning and results.meaning.name == meaning.name]
        if kin:
            nearest = min(kin, key=lambda results: abs(results.position - position))
            nearest.companions.setdefault(role, []).append(position)

    at = {results.position: results for results in layout.results}
    taken = {*named, *(position for positions in layout.roles.values() for position in positions)}
    for role in COMPANIONS:
        if not (bare := [position for position in layout.roles.pop(role, []) if position not in named]):
            continue
        # A parameter that is not used has its signs too.
        numeric = {place for row in rows[:200] for place, cell in enumerate(row) if starts_with_number(cell)}
        owners = set(at) | (numeric - taken) & set(range(len(layout.header)))
        for position in bare:
            if owner := at.get(_owner(layout.header, position, bare, owners)):
                for results in _sharing_unit(layout, owner) if role == "unit" and len(bare) == 1 else [owner]:
                    results.companions.setdefault(role, []).append(position)


def _owner(header: list[str], position: int, bare: list[int], owners: set[int]) -> int:
    """The neighbour that it names. Or else a sign stands before its number and a remark after it, unless the
    table shows otherwise."""
    for neighbour in owners & {position - 1, position + 1}:
        if set(tokens(header[neighbour])[:1]) & set(tokens(header[position])):
            return neighbour
    before, after = (sum(other + step in owners for other in bare) for step in (1, -1))
    is_sign = not key(header[position]).isalnum() or key(header[position]) in ("sign", "prefix")
    return position + (1 if before > after or (before == after and is_sign) else -1)


def _sharing_unit(layout: Layout, owner: Results) -> list[Results]:
    """A table's only unit column is for all its ions that give none."""

    def is_bare_ion(results: Results) -> bool:
        parameter = results.meaning and not results.meaning.unit and PARAMETERS.get(results.meaning.name or "")
        return bool(parameter and parameter.charge)

    return list(filter(is_bare_ion, layout.results)) if is_bare_ion(owner) else [owner]
