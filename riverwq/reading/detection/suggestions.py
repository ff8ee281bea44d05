"""A `[sources.…]` block to paste. Its lines never store a wrong value: a choice that is open is a comment."""

import json
from collections.abc import Iterable

from schemas.errors import Suggestion


def suggested_block(suggestions: Iterable[Suggestion], name: str) -> str | None:
    tables: dict[str, dict[str, None]] = {"": {}}
    for one in suggestions:
        left = json.dumps(one.key, ensure_ascii=False) if one.table else one.key
        line = f"{'' if one.is_sure else '# '}{left} = {json.dumps(one.value, ensure_ascii=False)}"
        tables.setdefault(one.table, {})[f"{line}  # {one.why}" if one.why else line] = None
    if not any(tables.values()):
        return None
    block = f"sources.{name if name.replace('-', '_').isidentifier() and name.isascii() else json.dumps(name)}"
    return "\n".join(line for table, lines in tables.items() for line in (f"[{block}{table and '.' + table}]", *lines))
