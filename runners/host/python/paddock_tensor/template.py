"""A mapping's entry such as "a.sum(x, axis=None)": "b.sum(x, dim=axis)". It is parsed, and never given to `eval`."""

from __future__ import annotations

import ast
from typing import Any

from .adapter import Adapter, Operator
from .case import DTYPES


class UntranslatableError(Exception):
    pass


def parse_expression(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except SyntaxError as error:
        raise ValueError(f"{error.msg} in {text!r}") from None


def dotted_name(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{node.value.id if isinstance(node.value, ast.Name) else dotted_name(node.value)}.{node.attr}"
    raise ValueError(f"{ast.unparse(node)} is not an operator's full name")


def literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise ValueError(f"{ast.unparse(node)} is neither a parameter, a constant nor a call") from None


class Template:
    def __init__(self, source: ast.Call, target: ast.expr, reference: Adapter) -> None:
        self._api = dotted_name(source.func)
        self._target = target
        self._reference = reference
        self._defaults = {str(keyword.arg): literal(keyword.value) for keyword in source.keywords}
        self._parameters = [ast.unparse(argument) for argument in source.args] + list(self._defaults)
        if not all(name.isidentifier() for name in self._parameters):
            raise ValueError("each parameter must be a name")
        self._build(target, dict.fromkeys(self._parameters, ()), dry=True)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) > len(self._parameters):
            raise UntranslatableError(f"the entry for {self._api} has only {len(self._parameters)} parameters")
        if unknown := kwargs.keys() - self._parameters[len(args) :]:
            raise UntranslatableError(f"the entry for {self._api} has no place for {', '.join(sorted(unknown))}")
        defaults = {name: self._constant(value) for name, value in self._defaults.items()}
        given = {**dict(zip(self._parameters, args)), **kwargs}
        given = {name: value for name, value in given.items() if value is not None or name not in defaults}
        return self._build(self._target, {**defaults, **given}, dry=False)

    def _constant(self, value: Any) -> Any:
        return self._reference.dtype(value) if isinstance(value, str) and value in DTYPES else value

    def _build(self, node: ast.expr, values: dict[str, Any], dry: bool) -> Any:
        """A dry run finds the entry's mistakes, and calls nothing."""
        if isinstance(node, ast.Name) and node.id in self._parameters:
            if node.id not in values:
                raise UntranslatableError(f"the entry for {self._api} needs {node.id}")
            return values[node.id]
        if isinstance(node, (ast.Tuple, ast.List)):
            return tuple(self._build(item, values, dry) for item in node.elts)
        if isinstance(node, ast.Subscript):
            whole, index = self._build(node.value, values, dry), literal(node.slice)
            return None if dry else whole[index]
        if not isinstance(node, ast.Call):
            return self._constant(literal(node))
        api = dotted_name(node.func)
        args = [self._build(argument, values, dry) for argument in node.args]
        # A keyword that the case leaves out keeps the reference's own default.
        absent = set(self._parameters) - values.keys()
        kwargs = {
            str(keyword.arg): self._build(keyword.value, values, dry)
            for keyword in node.keywords
            if not (isinstance(keyword.value, ast.Name) and keyword.value.id in absent)
        }
        if dry:
            return None
        operator: Operator = self._reference.operator(api)
        return operator(*args, **kwargs)
