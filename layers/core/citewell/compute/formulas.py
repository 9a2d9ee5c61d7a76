"""Formulas over named values, such as `start + term`. Python's parser finds the tree, and nothing is run as code."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from citewell.compute.arithmetic import calculate
from citewell.compute.programs import Operation
from citewell.compute.results import Result, Unable
from citewell.compute.values import worded
from citewell.text.figures import Duration, figures_in

_OPERATIONS: dict[type, tuple[Operation, str]] = {
    ast.Add: ("add", "+"),
    ast.Sub: ("subtract", "−"),
    ast.Mult: ("multiply", "×"),
    ast.Div: ("divide", "÷"),
}
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-"})
_FORM = "Write columns, numbers and lengths of time with + - * / and brackets, as in start + term + 30 days"


class Formula:
    """`a or b` is `a`, and `b` where `a` has no value. Raises `Unable` for a text that is no formula."""

    def __init__(self, text: str, names: Sequence[str]) -> None:
        self._terms: list[str | Result] = []
        by_case = {name.casefold(): name for name in names}
        known = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
        pieces = re.compile(
            rf"(?<!\w)[\[\"`]?(?P<name>(?i:{known}))[\]\"`]?(?!\w)|(?P<sign>\bor\b|[-+*/()×÷−\s])"
            r"|(?P<figure>[$€£]?\d[\d.,]*(?:\s*%|\s*(?!or\b)[A-Za-z]+)?)|\w+|."
        )

        def placed(piece: re.Match[str]) -> str:
            if piece["sign"]:
                return piece["sign"].translate(_SIGNS).strip() or " "
            name = piece["name"]
            self._terms.append(
                name if name in names else by_case.get((name or "").casefold()) or _figure(piece[0], names)
            )
            return f" _{len(self._terms) - 1} "

        try:
            self._tree = ast.parse(pieces.sub(placed, text).strip(), mode="eval").body
        except SyntaxError:
            raise Unable(f"it cannot be read. {_FORM}") from None
        allowed = (ast.BinOp, ast.BoolOp, ast.Or, ast.Name, ast.Load, *_OPERATIONS)
        if not all(isinstance(node, allowed) for node in ast.walk(self._tree)):
            raise Unable(f"it cannot be read. {_FORM}")
        self.names = list(dict.fromkeys(term for term in self._terms if isinstance(term, str)))
        if not self.names:
            raise Unable("it names no column")

    def evaluate(self, values: Mapping[str, Result]) -> tuple[Result, list[str]] | None:
        """With the names that it rests on. `None` when one that it needs has no value."""
        return self._of(self._tree, values)

    def _of(self, node: ast.expr, values: Mapping[str, Result]) -> tuple[Result, list[str]] | None:
        if isinstance(node, ast.BoolOp):
            found = [one for value in node.values if (one := self._of(value, values))]
            if len({type(result.value) for result, _ in found}) > 1:
                raise Unable("both sides of `or` must be of one type")
            return found[0] if found else None
        if isinstance(node, ast.Name):
            term = self._terms[int(node.id[1:])]
            return (term, []) if isinstance(term, Result) else (values[term], [term]) if term in values else None
        assert isinstance(node, ast.BinOp)
        left, right = self._of(node.left, values), self._of(node.right, values)
        if not (left and right):
            return None
        shown = [
            result.working if isinstance(side, ast.Name) else f"({result.working})"
            for side, result in ((node.left, left[0]), (node.right, right[0]))
        ]
        operation, sign = _OPERATIONS[type(node.op)]
        result = replace(calculate(operation, [left[0], right[0]], shown), working=f" {sign} ".join(shown))
        if right[0].unit == "%" and left[0].unit is None and isinstance(node.op, ast.Mult):
            assert isinstance(result.value, Decimal)
            result = replace(result, value=result.value / 100, unit=None)
        return result, list(dict.fromkeys([*left[1], *right[1]]))


def _figure(text: str, names: Sequence[str]) -> Result:
    figure = next((one for one in figures_in(text) if one[:2] == (0, len(text))), None)
    if figure is None:
        raise Unable(f"{text[:100]!r} is no column that it can use. Those are {', '.join(map(repr, names)) or 'none'}")
    if isinstance(figure, Duration):
        return Result(figure, None, text)
    return Result(figure.value, figure.unit, worded(figure.value, figure.unit))
