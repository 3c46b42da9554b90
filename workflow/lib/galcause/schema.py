"""Hold a config to its schema, and say in one line what is wrong with it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import yaml
from causal_core.catalogs.spec import SPEC_SCHEMA
from causal_core.errors import InputError, unknown_name
from causal_core.search.methods import OPTIONS
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from galcause.locations import ROOT

_TYPE_WORDS = {
    "object": "a mapping, such as {key: value}",
    "array": "a list, such as [a, b]",
    "string": "text (quote a number to make it text)",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
}
_CONSTANTS = {"true": True, "false": False}


def config_schema() -> dict[str, Any]:
    schema = yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_bytes())
    catalog = schema["properties"]["catalogs"]["additionalProperties"]["properties"]
    catalog |= SPEC_SCHEMA
    method = schema["properties"]["methods"]["items"]["properties"]
    method["options"]["properties"] = OPTIONS
    method |= OPTIONS
    return schema


def validated(config: Mapping[str, Any]) -> dict[str, Any]:
    """A plain copy of `config`, with numbers that arrived as text made numbers."""
    schema = config_schema()
    typed = _typed(config, schema)
    if error := best_match(Draft202012Validator(schema).iter_errors(typed)):
        place = ".".join(map(str, error.absolute_path)) or "config"
        raise InputError(f"{place}: {_explain(error, schema)}")
    return typed


def _typed(value: Any, schema: Any) -> Any:
    """YAML reads 1e-3 as text, and `--config` reads everything inside braces as text."""
    schema = schema if isinstance(schema, Mapping) else {}
    if isinstance(value, Mapping):
        known, others = schema.get("properties", {}), schema.get("additionalProperties")
        return {str(key): _typed(item, known.get(key, others)) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item, schema.get("items")) for item in value]
    types = _types(schema)
    if value == "null" and "null" in types:
        return None
    if isinstance(value, str) and "boolean" in types:
        value = _CONSTANTS.get(value.lower(), value)
    if isinstance(value, str | float) and "string" not in types and types & {"number", "integer"}:
        with suppress(ValueError):
            number = float(value)
            return int(number) if "integer" in types and number.is_integer() else number
    return value


def _types(schema: Mapping[str, Any]) -> set[str]:
    types = schema.get("type", [])
    return {types} if isinstance(types, str) else set(types)


def _home_of(key: str, schema: Mapping[str, Any]) -> str | None:
    """Where a key belongs that was only indented wrongly."""
    sections = schema["properties"]
    homes = {
        "at the top level": schema,
        "in a catalog's entry": sections["catalogs"]["additionalProperties"],
        "in an entry of `methods`": sections["methods"]["items"],
        **{f"under `{name}`": section for name, section in sections.items()},
    }
    return next((home for home, rule in homes.items() if key in rule.get("properties", ())), None)


def _explain(error: ValidationError, schema: Mapping[str, Any]) -> str:
    rule: Any = error.schema
    value: Any = error.instance
    match error.validator:
        case "additionalProperties":
            key = next(key for key in value if key not in rule["properties"])
            home = _home_of(key, schema)
            elsewhere = f" A key of that name belongs {home}" if home else ""
            return f"{unknown_name('key', key, rule['properties'])}{elsewhere}"
        case "enum":
            choices = ("null" if choice is None else choice for choice in rule["enum"])
            return str(unknown_name("value", value, choices))
        case "type":
            wanted = " or ".join(_TYPE_WORDS[name] for name in sorted(_types(rule)))
            return f"must be {wanted}, not {'empty' if value is None else repr(value)}"
    return error.message
