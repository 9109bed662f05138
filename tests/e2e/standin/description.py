"""GitHub's OpenAPI description: the routes, the fields that nobody reads, and checks of requests and replies."""

import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fastjsonschema

from .wire import Json, Response

OCTOKIT = Path(__file__).resolve().parents[3] / "node_modules/@octokit"

_CONSTRAINTS = {"type", "enum", "required", "maxLength", "minLength", "maxItems", "minItems", "minimum", "maximum"}
_PLACEHOLDERS = {"integer": 0, "number": 0, "boolean": False, "array": [], "string": ""}
_FORMATS = {"uri": "https://github.invalid/", "date-time": "2020-01-01T00:00:00Z"}


@functools.cache
def _document() -> Json:
    document: Json = json.loads((OCTOKIT / "openapi/generated/api.github.com.json").read_bytes())
    # The one correction: the head repository of a deleted fork is null, as GitHub's webhook schemas do say.
    head = document["components"]["schemas"]["pull-request"]["properties"]["head"]["properties"]
    head["repo"] = {"allOf": [head["repo"]], "nullable": True}
    return document


def _follow(node: Json) -> Json:
    while "$ref" in node:
        node = functools.reduce(lambda parent, key: parent[key], node["$ref"].split("/")[1:], _document())
    return node


def _placeholder(schema: Json) -> Any:
    schema = _follow(schema)
    if schema.get("nullable"):
        return None
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        return {name: _placeholder(schema["properties"][name]) for name in schema.get("required", [])}
    return _FORMATS.get(schema.get("format", ""), _PLACEHOLDERS.get(schema.get("type", ""), {}))


@functools.cache
def _required_fields(schema_name: str) -> Json:
    fields: Json = _placeholder(_document()["components"]["schemas"][schema_name])
    return fields


def shaped(schema_name: str, /, **fields: Any) -> Json:
    """`fields`, plus a placeholder for every other field that the schema requires."""
    return _required_fields(schema_name) | fields


def _json_schema(schema: Json) -> Json:
    """Translates OpenAPI 3.0's dialect, whose `nullable` JSON Schema does not know, and inlines its references."""
    schema = _follow(schema)
    result = {key: value for key, value in schema.items() if key in _CONSTRAINTS}
    if schema.get("format") in _FORMATS:
        result["format"] = schema["format"]
    if "properties" in schema:
        result["properties"] = {name: _json_schema(child) for name, child in schema["properties"].items()}
    for key in schema.keys() & {"items", "additionalProperties"}:
        result[key] = schema[key] if isinstance(schema[key], bool) else _json_schema(schema[key])
    for key in schema.keys() & {"oneOf", "anyOf", "allOf"}:
        result[key] = [_json_schema(choice) for choice in schema[key]]
    return {"if": {"type": "null"}, "else": result} if schema.get("nullable") else result


def _checker(schema: Json) -> Callable[[Any], list[str]]:
    validate = fastjsonschema.compile(_json_schema(schema), use_default=False)

    def problems(value: Any) -> list[str]:
        try:
            validate(value)
        except fastjsonschema.JsonSchemaValueException as error:
            return [error.message]
        return []

    return problems


def _body_schema(message: Json) -> Json | None:
    content = _follow(message).get("content", {}).get("application/json")
    return _follow(content["schema"]) if content else None


class Operation:
    def __init__(self, method: str, template: str, details: Json) -> None:
        self.id: str = details["operationId"]
        self.method = method.upper()
        with_slashes = re.sub(r"\{(path|name)\}", r"(?P<\1>.*)", template)
        self.pattern = re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", with_slashes))
        self._details = details
        parameters = map(_follow, details.get("parameters", []))
        self._query = {each["name"]: _follow(each["schema"]) for each in parameters if each["in"] == "query"}
        self._checkers: dict[str, Callable[[Any], list[str]]] = {}

    def request_problems(self, query: dict[str, str], body: Any) -> list[str]:
        """Stricter than GitHub, which ignores a misspelt name."""
        problems = [f"unknown parameter {name}" for name in query.keys() - self._query.keys()]
        for name in query.keys() & self._query.keys():
            schema, text = self._query[name], query[name]
            value = int(text) if schema.get("type") == "integer" and text.isdigit() else text
            problems += [f"parameter {name}: {problem}" for problem in self._check(f"?{name}", schema, value)]
        expected = self._details.get("requestBody", {})
        if body is None:
            return problems + (["the body is missing"] if expected.get("required") else [])
        body_schema = _body_schema(expected) or {"type": "object"}
        if isinstance(body, dict):
            problems += [f"unknown field {name}" for name in body.keys() - body_schema.get("properties", {}).keys()]
        return problems + self._check("request", body_schema, body)

    def reply_problems(self, response: Response) -> list[str]:
        described = self._details["responses"].get(str(response.status))
        if described is None and response.status < 300:
            return [f"status {response.status} is not described"]
        # The description leaves out most refusals; they all have the basic form.
        schema = _body_schema(described) if described else {"$ref": "#/components/schemas/basic-error"}
        return self._check(str(response.status), schema, response.body) if schema else []

    def _check(self, part: str, schema: Json, value: Any) -> list[str]:
        if part not in self._checkers:
            self._checkers[part] = _checker(schema)
        return self._checkers[part](value)


@functools.cache
def operation(operation_id: str) -> Operation:
    for template, methods in _document()["paths"].items():
        for method, details in methods.items():
            if isinstance(details, dict) and details.get("operationId") == operation_id:
                return Operation(method, template, details)
    raise KeyError(operation_id)
