"""The table of discovery methods, from which the config schema, the rules and the docs are drawn.

It imports no numerical library, so that Snakemake can read it quickly.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from causal_core.errors import InputError, unknown_name

TESTS = ("robust", "hsic_gamma", "hsic_perm", "dcov_gamma", "dcov_perm", "fisher_z", "pearson_t")
SCORES = ("linear", "spline", "flexible")

#: Each option's allowed values, as JSON Schema.
OPTIONS: dict[str, dict[str, Any]] = {
    "alpha": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
    "test": {"enum": list(TESTS)},
    "permutations": {"type": "integer", "minimum": 1},
    "smoother": {"enum": ["spline", "pygam"]},
    "max_depth": {"type": ["integer", "null"], "minimum": 0},
    "colliders": {"enum": ["standard", "conservative", "majority"]},
    "score": {"enum": list(SCORES)},
    "penalty": {"type": "number", "exclusiveMinimum": 0},
    "backend": {"enum": ["cpu", "gpu"]},
}


@dataclass(frozen=True)
class Method:
    """A method lives in `causal_core.search.<name>`, as a function `search`."""

    title: str
    #: The options that it takes, with their defaults.
    defaults: Mapping[str, Any]
    least_rows: int
    #: Whether a replicate takes seconds, as long as starting a worker does.
    slow: bool = False


_TESTING = {"permutations": 999, "smoother": "spline", "backend": "cpu"}

METHODS = {
    "kernel_pc": Method(
        "Kernel-PC",
        {"alpha": 0.01, "test": "robust", "max_depth": 10, "colliders": "majority", **_TESTING},
        least_rows=50,
        slow=True,
    ),
    "pc": Method(
        "PC-stable",
        {"alpha": 0.05, "test": "fisher_z", "max_depth": None, "colliders": "standard", **_TESTING},
        least_rows=10,
    ),
    "iamb": Method(
        "IAMB",
        {"alpha": 0.01, "test": "robust", "max_depth": 10, "colliders": "majority", **_TESTING},
        least_rows=50,
        slow=True,
    ),
    "ges": Method("GES", {"score": "linear", "penalty": 1.0, "backend": "cpu"}, least_rows=10),
    "boss": Method(
        "BOSS", {"score": "flexible", "penalty": 1.0, "backend": "cpu"}, least_rows=15, slow=True
    ),
    "lingam": Method("DirectLiNGAM", {"alpha": 0.001, "backend": "cpu"}, least_rows=20),
    "anm": Method("ANM (RESIT)", {"alpha": 0.001, "backend": "cpu"}, least_rows=50),
}
DEFAULT_METHOD = "boss"


def resolve_options(method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Check a method's name and options, and fill in the defaults."""
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    defaults = METHODS[method].defaults
    for name, value in options.items():
        if name in OPTIONS and name not in defaults:
            raise InputError(f"{method} has no option {name!r}; it takes {', '.join(defaults)}")
        if name not in defaults:
            raise unknown_name(f"{method} option", name, defaults)
        check_option(name, value)
    resolved = {**defaults, **options}
    permutes = resolved.get("test", "").endswith("_perm")
    if permutes and (1 + resolved["permutations"]) * resolved["alpha"] <= 1:
        raise InputError(
            f"{resolved['permutations']} permutations cannot give a p-value below alpha = "
            f"{resolved['alpha']}; use at least {int(1 / resolved['alpha'])}"
        )
    return resolved


def check_option(name: str, value: Any) -> None:
    """Refuse a value outside `OPTIONS[name]`, stating the allowed range."""
    rule = OPTIONS[name]
    if "enum" in rule:
        if value not in rule["enum"]:
            raise unknown_name(name, value, rule["enum"])
    elif rule["type"] == "number":
        low, high = rule["exclusiveMinimum"], rule.get("exclusiveMaximum", float("inf"))
        if not (hasattr(value, "__float__") and low < value < high):
            raise InputError(f"{name} must be a number between {low} and {high}, not {value!r}")
    elif not (value is None and "null" in rule["type"]) and not (
        hasattr(value, "__index__") and value >= rule["minimum"]
    ):
        raise InputError(f"{name} must be a whole number from {rule['minimum']}, not {value!r}")
