"""The roles that a table's columns have been given so far, and ways to choose among columns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from riverwq.reading.detection.contents import Contents
from riverwq.reading.detection.headers import usgs_code_in
from riverwq.reading.plan import Context
from riverwq.reading.spelling.names import understand
from riverwq.reading.table import DAY_OF_YEAR
from schemas.errors import FileRejectedError, Suggestion

BY_HEADER = "its header"  # as evidence


@dataclass
class Casting:
    """The roles that have been given so far."""

    columns: list[Contents]
    context: Context
    declared: dict[int, str]  # the source's word for a column
    roles: dict[str, list[int]] = field(default_factory=dict)
    evidence: dict[int, str] = field(default_factory=dict)
    by_contents: set[str] = field(default_factory=set)

    def give(self, role: str, column: Contents, evidence: str) -> None:
        self.roles.setdefault(role, []).append(column.position)
        self.evidence[column.position] = evidence

    def find(self, role: str, column: Contents, evidence: str) -> None:
        self.give(role, column, evidence)
        self.by_contents.add(role)

    def release(self, *roles: str) -> None:
        for position in [position for role in roles for position in self.roles.pop(role, [])]:
            del self.evidence[position]

    def of(self, *roles: str) -> list[Contents]:
        return [self.columns[position] for role in roles for position in self.roles.get(role, [])]

    @property
    def free(self) -> list[Contents]:
        """The filled columns that have no role, and whose header names no parameter."""
        taken = {*self.evidence, *self.declared}
        return [
            one for one in self.columns if one.position not in taken and one.filled and not self.names_parameter(one)
        ]

    def names_parameter(self, column: Contents) -> bool:
        return bool(usgs_code_in(column.header) or understand(column.header, self.context.catalogue))

    @property
    def is_long(self) -> bool:
        return "value" in self.roles and ("parameter" in self.roles or "code" in self.roles)

    @property
    def has_dates(self) -> bool:
        return "date" in self.roles or {"year", "month"} <= set(self.roles) or DAY_OF_YEAR in self.roles


def narrowed(columns: list[Contents], *tests: Callable[[Contents], object]) -> list[Contents]:
    """Each test in turn keeps the columns that pass it, unless none does."""
    for test in tests:
        if len(columns) > 1:
            columns = list(filter(test, columns)) or columns
    return columns


def refuse_choice(role: str, columns: Iterable[Contents], cause: str = "could each be") -> FileRejectedError:
    titles = [column.header or str(column.position + 1) for column in columns]
    return FileRejectedError(
        f"{' and '.join(map(repr, titles[:6]))} {cause} the {role}; name the right column in a source's `columns`",
        [Suggestion("columns", title, role) for title in titles[:6]],
    )


def well_filled(columns: list[Contents]) -> list[Contents]:
    fullest = max((column.filled for column in columns), default=0)
    return [column for column in columns if column.filled >= fullest / 2]
