"""Finds the reference library's form of an operator."""

from __future__ import annotations

import ast
import json
from contextlib import suppress
from typing import Any

from .adapter import Adapter, NoOperatorError, Operator
from .case import Case
from .template import Template, UntranslatableError, dotted_name, parse_expression


def read_mapping(path: str, reference: str) -> Any:
    try:
        with open(path, "rb") as file:
            sections = json.load(file)
    except OSError as error:
        raise ValueError(f"cannot read the mapping {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"the mapping {path} is not JSON: {error}") from None
    if not isinstance(sections, dict) or reference not in sections:
        raise ValueError(f'the mapping {path} has no section "{reference}"')
    return sections[reference]


class Mapping:
    def __init__(self, library: Adapter, reference: Adapter, path: str) -> None:
        self._library = library
        self._reference = reference
        self._keywords: dict[str, str | None] = {}
        self._entries: dict[str, Operator | None] = {}
        self._extend(library.mapping().get(reference.name, {}))
        if path:
            section = read_mapping(path, reference.name)
            try:
                self._extend(section)
            except ValueError as error:
                raise ValueError(f"the mapping {path} has a mistake: {error}") from None

    def _extend(self, section: Any) -> None:
        if not isinstance(section, dict) or not all(
            key in ("keywords", "operators") and isinstance(value, dict) for key, value in section.items()
        ):
            raise ValueError('a section is an object that holds the objects "keywords" and "operators"')
        for old, new in section.get("keywords", {}).items():
            if not (new is None or isinstance(new, str)):
                raise ValueError(f'the keyword "{old}" needs a name, or null')
            self._keywords[old] = new
        for source, target in section.get("operators", {}).items():
            try:
                pattern = parse_expression(source)
                api = dotted_name(pattern.func if isinstance(pattern, ast.Call) else pattern)
                self._entries[api] = self._entry(pattern, target)
            except ValueError as error:
                raise ValueError(f'"{source}": {error}') from None

    def _entry(self, pattern: ast.expr, target: Any) -> Operator | None:
        if target is None:
            return None
        if callable(target):  # Only in a built-in mapping.
            return lambda *args, **kwargs: target(self._reference.module, *args, **self._without_dropped(kwargs))
        if not isinstance(target, str):
            raise ValueError("the value must be a name, a call or null")
        if not isinstance(pattern, ast.Call):
            return self._renaming(dotted_name(parse_expression(target)))
        template = Template(pattern, parse_expression(target), self._reference)
        return lambda *args, **kwargs: template(*args, **self._without_dropped(kwargs))

    def _without_dropped(self, kwargs: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in kwargs.items() if self._keywords.get(name, name)}

    def _renaming(self, api: str) -> Operator:
        def call(*args: Any, **kwargs: Any) -> Any:
            renamed = {self._keywords.get(name) or name: value for name, value in self._without_dropped(kwargs).items()}
            return self._reference.operator(api)(*args, **renamed)

        return call

    def translate(self, case: Case) -> Operator | None:
        """None where the mapping says that there is no counterpart. An in-place operator becomes its plain form."""
        plain = case.api[:-1] if case.is_in_place else case.api
        function = plain.replace(f".{self._library.tensor_class}.", ".")
        for api in (case.api, plain, function):
            if api in self._entries:
                return self._entries[api]
        path = function.partition(".")[2]
        for api in (f"{self._reference.name}.{path}", f"{self._reference.name}.{self._reference.tensor_class}.{path}"):
            with suppress(NoOperatorError):
                self._reference.operator(api)
                return self._renaming(api)
        raise UntranslatableError("it has no entry, and no operator there has its name")
