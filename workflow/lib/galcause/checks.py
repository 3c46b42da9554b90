"""Checks of the config that need the prepared table. They run before the long stages."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from causal_core.errors import InputError, unknown_name


def check_targets(
    targets: Iterable[str], descriptions: pd.DataFrame, dropped: pd.DataFrame
) -> None:
    names, reasons = list(descriptions["name"]), set_aside(dropped)
    for target in targets:
        if target in reasons and target not in names:
            raise InputError(
                f"targets: {target!r} is not among the variables ({reasons[target]}); "
                "list it under `variables`, before any copy of it"
            )
        if target not in names:
            raise InputError(f"targets: {unknown_name('variable', target, names)}")


def set_aside(dropped: pd.DataFrame) -> Mapping[str, Any]:
    """The reason for each column that preprocessing left out."""
    columns = dropped[dropped["kind"] == "column"]
    return dict(zip(columns["name"], columns["reason"], strict=True))
