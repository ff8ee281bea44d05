"""Formulas of a sample's results. Lark parses them, and only the operations below are ever run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
from lark import Lark, Token, Tree, UnexpectedInput

_GRAMMAR = r"""
?start: test
?test: sum | sum COMPARISON sum -> operation
?sum: product | sum SIGN product -> operation
?product: signed | product FACTOR signed -> operation
?signed: power | SIGN signed -> sign
?power: atom | atom POWER signed -> operation
?atom: NUMBER | NAME | NAME "(" test ("," test)* ")" -> call | "(" test ")"
COMPARISON: "<=" | ">=" | "<" | ">"
SIGN: "+" | "-"
POWER.2: "^" | "**"
FACTOR: "*" | "/"
NAME: /[a-z_][a-z0-9_]*/
%import common.NUMBER
%ignore /\s+/
"""
_AS_TYPED = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">="})
_OTHER_NAMES = {"temperature": "water_temp", "temp": "water_temp"}
_MOST_INPUTS = 8  # each that is censored doubles the work


def _comparison(compare: Callable[..., Any]) -> Callable[..., Any]:
    return lambda left, right: np.where(np.isnan(left) | np.isnan(right), np.nan, compare(left, right))


def _if(test: Any, then: Any, otherwise: Any) -> Any:
    return np.where(np.isnan(test), np.nan, np.where(test != 0, then, otherwise))


_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power, "**": np.power,
    "<": _comparison(np.less), "<=": _comparison(np.less_equal),
    ">": _comparison(np.greater), ">=": _comparison(np.greater_equal),
}  # fmt: skip
# With the number of arguments; None for any.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int | None]] = {
    "exp": (np.exp, 1), "ln": (np.log, 1), "log10": (np.log10, 1), "sqrt": (np.sqrt, 1), "abs": (np.abs, 1),
    "min": (lambda *values: reduce(np.minimum, values), None),
    "max": (lambda *values: reduce(np.maximum, values), None),
    "clip": (np.clip, 3), "if": (_if, 3),
}  # fmt: skip


class _Step(NamedTuple):
    operation: Callable[..., Any]
    arguments: int


@dataclass(frozen=True)
class Formula:
    steps: tuple[float | str | _Step, ...]  # numbers, inputs' names and operations, each after its arguments

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(step for step in self.steps if isinstance(step, str)))

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> np.ndarray:
        """NaN where an input is missing, or the formula has no value."""
        stack: list[Any] = []
        with np.errstate(all="ignore"):
            for step in self.steps:
                if isinstance(step, _Step):
                    stack[-step.arguments :] = [step.operation(*stack[-step.arguments :])]
                else:
                    stack.append(inputs[step] if isinstance(step, str) else np.float64(step))
        return np.asarray(stack[0])


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def parse_formula(text: str | float) -> Formula:
    """A fault is a ValueError that says what is wrong."""
    if not isinstance(text, str):
        return Formula((text,))
    text = text.translate(_AS_TYPED).lower()
    try:
        waiting, steps = [_parser().parse(text)], list[Any]()
    except UnexpectedInput as error:
        rest = "" if getattr(getattr(error, "token", None), "type", "") == "$END" else text[error.pos_in_stream :]
        where = f"cannot be read from {rest[:20]!r} on" if rest else "ends too soon, or lacks a closing bracket"
        raise ValueError(f"the formula {where}. Write * between factors, and a point for decimals") from None
    while waiting:
        step, arguments = _step_of(waiting.pop())
        steps.append(step)
        waiting += arguments
    formula = Formula(tuple(reversed(steps)))
    if len(formula.inputs) > _MOST_INPUTS:
        raise ValueError(f"a formula may use up to {_MOST_INPUTS} parameters")
    return formula


def _step_of(node: Tree[Token] | Token) -> tuple[float | str | _Step, list[Any]]:
    if isinstance(node, Token):
        return float(node) if node.type == "NUMBER" else _OTHER_NAMES.get(node, str(node)), []
    first, *rest = node.children
    if node.data == "operation":
        return _Step(_OPERATORS[str(rest[0])], 2), [first, rest[1]]
    if node.data == "sign":
        return _Step(np.negative if first == "-" else np.positive, 1), rest
    if first not in _FUNCTIONS:
        raise ValueError(f"{first}() is none of the functions {', '.join(_FUNCTIONS)}")
    function, wanted = _FUNCTIONS[str(first)]
    if wanted and wanted != len(rest):
        raise ValueError(f"{first}() takes {wanted}, and has {len(rest)} arguments. Write a point for decimals")
    return _Step(function, len(rest)), rest
