"""From the user's settings to a complete, checked config."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from causal_core.catalogs.spec import place
from causal_core.errors import InputError, unknown_name
from causal_core.search.methods import METHODS, resolve_options

from galcause.locations import ROOT
from galcause.schema import validated

Config = dict[str, Any]

_FOLDER_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
#: The folders that lie beside the methods' own.
_RESERVED = ("benchmarks", "consensus", "equations", "figures", "graphs", "logs", "tables", "work")


def resolve(settings: Mapping[str, Any]) -> Config:
    """Lay `settings` over the defaults. `methods` becomes {name: {method, options}}."""
    defaults = yaml.safe_load((ROOT / "config/config.yaml").read_bytes())
    demo = defaults.pop("demo")
    from_profile = yaml.safe_load(os.environ.get("GALCAUSE_DEFAULTS", "{}"))
    has_catalogs = "catalogs" in settings or defaults["catalogs"]
    layers = (from_profile, {} if has_catalogs else demo, settings)
    config = validated(reduce(_merged, layers, defaults))
    if not config["catalogs"]:
        raise InputError("catalogs: give at least one, or remove the key to run the demo")

    config["methods"] = _method_entries(config["methods"], config.pop("backend"))
    if (graph := config["equations"]["graph"]) not in (graphs := ["consensus", *config["methods"]]):
        raise InputError(f"equations.graph: {unknown_name('graph', graph, graphs)}")
    dask = config["execution"]["dask"]
    if dask not in (None, "local", "slurm") and not re.match(r"(tcp|tls)://", dask):
        raise InputError(
            f"execution.dask: {dask!r} is not local, slurm or an address such as tcp://host:8786"
        )
    if re.search("[{}]", config["results"]):
        raise InputError("results: Snakemake reads braces as wildcards; choose another folder")
    config["results"] = str(Path(config["results"]).expanduser())
    return config


def check_folder_names(kind: str, names: Iterable[str]) -> None:
    """Each name becomes a folder, also on file systems that ignore case."""
    taken = set()
    for name in names:
        if not _FOLDER_NAME.fullmatch(name):
            raise InputError(
                f"{kind} {name!r} names a folder, so use up to 100 letters, digits, _, . and -"
            )
        if name.lower() in taken:
            raise InputError(f"{kind} {name!r} occurs twice; give each a name of its own")
        taken.add(name.lower())


def _merged(base: Any, overlay: Any) -> Any:
    if overlay is None and isinstance(base, Mapping):  # a heading with nothing under it
        return base
    if not (isinstance(base, Mapping) and isinstance(overlay, Mapping)):
        return overlay
    return {**base, **{key: _merged(base.get(key), value) for key, value in overlay.items()}}


def _method_entries(entries: list[Any], backend: str) -> dict[str, Config]:
    resolved = []
    for position, entry in enumerate(entries):
        options: Config = {"method": entry} if isinstance(entry, str) else dict(entry)
        options |= options.pop("options", {})
        name = options.pop("name", options.get("method"))
        method = options.pop("method", name)
        with place(f"methods.{position}"):
            if method is None:
                raise InputError(f"`method` is missing; give one of {', '.join(METHODS)}")
            if name.lower() in _RESERVED:
                raise InputError(f"{name!r} is taken by a folder of results; choose another name")
            options = resolve_options(method, {"backend": backend, **options})
        resolved.append((name, {"method": method, "options": options}))
    check_folder_names("method", [name for name, _ in resolved])
    return dict(resolved)
