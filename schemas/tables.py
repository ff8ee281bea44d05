"""The stored and the published tables, from which Arrow schemas, SQL and the data dictionary derive."""

from dataclasses import dataclass

from schemas.declarations import declared
from schemas.parameters import CODES, PARAMETERS

SQL_TYPES = {
    "text": "VARCHAR",
    "double": "DOUBLE",
    "int": "BIGINT",
    "bool": "BOOLEAN",
    "timestamp": "TIMESTAMP",
    "date": "DATE",
}


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # a key of SQL_TYPES
    meaning: str


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    about: str = ""
    key: tuple[str, ...] = ()

    @property
    def sql_columns(self) -> str:
        return ", ".join(f'"{column.name}" {SQL_TYPES[column.type]}' for column in self.columns)


def _columns(names: str, meanings: dict[str, str]) -> tuple[Column, ...]:
    columns = []
    for name in names.replace("*", " ".join(CODES)).split():
        if name in CODES:
            parameter = PARAMETERS[name]
            meaning = meanings.get("*", "{title}, in {unit}").format(title=parameter.title, unit=parameter.full_unit)
            columns.append(Column(name, "double", meaning))
        else:
            kind, meaning = declared("columns")[name]
            columns.append(Column(name, kind, meanings.get(name, meaning)))
    return tuple(columns)


STORED = {name: Table(name, _columns(names, {})) for name, names in declared("tables")["stored"].items()}
PUBLISHED = {
    name: Table(
        name,
        _columns(f"{block.get('key', '')} {block['columns']}", block.get("meanings", {})),
        block["about"],
        tuple(block.get("key", "").split()),
    )
    for name, block in declared("tables")["published"].items()
}


def data_dictionary() -> str:
    lines = [
        "# Data dictionary",
        "",
        "The tables of `river.duckdb`. This page is generated from `schemas`; keys are in bold.",
    ]
    for table in PUBLISHED.values():
        lines += ["", f"## {table.name}", "", f"{table.about}.", "", "| Column | Type | Meaning |", "|---|---|---|"]
        for column in table.columns:
            name = f"**`{column.name}`**" if column.name in table.key else f"`{column.name}`"
            lines.append(f"| {name} | {SQL_TYPES[column.type]} | {column.meaning} |")
    return "\n".join(lines) + "\n"
