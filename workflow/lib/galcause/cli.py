"""The galcause command: start a config, and run the packaged workflow in the current folder."""

import argparse
import os
import sys
from pathlib import Path

from causal_core.errors import InputError

from galcause.locations import ROOT, SNAKEFILE

CONFIG = Path("galcause.yaml")


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["run"]:  # all that follows is Snakemake's, --help included
        run(arguments[1:])
    parser = argparse.ArgumentParser(
        prog="galcause", description="Find what causes what in a galaxy catalog."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    start = commands.add_parser("init", help=f"write {CONFIG}, for a catalog or for the demo")
    start.add_argument("catalog", nargs="?", help="a table, a quoted glob or an SC-SAM run folder")
    start.add_argument("--force", action="store_true", help=f"replace an existing {CONFIG}")
    commands.add_parser("run", help=f"run the workflow on {CONFIG}; takes Snakemake's arguments")
    chosen = parser.parse_args(arguments)
    try:
        init(chosen.catalog, force=chosen.force)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")


def init(catalog: str | None, *, force: bool) -> None:
    from causal_core.files import written_whole

    if CONFIG.exists() and not force:
        raise InputError(f"{CONFIG} exists; edit it, or replace it with --force")
    if catalog is None:
        text = (ROOT / "config/starter.yaml").read_text(encoding="utf-8")
    else:
        from galcause.starter import starter_config

        text = starter_config(catalog)
    with written_whole(CONFIG) as scratch:
        scratch.write_text(text, encoding="utf-8")
    print(f"Wrote {CONFIG}. Look it over, then: galcause run")


def run(arguments: list[str]) -> None:
    """Become Snakemake. A --configfile among `arguments` replaces the one given here."""
    config = ["--configfile", str(CONFIG)] if CONFIG.exists() else []
    command = [sys.executable, "-m", "snakemake", *config, "--snakefile", str(SNAKEFILE)]
    # Snakemake looks for a profile in the current folder, so point it to a packaged one.
    for flag, name in zip(list(arguments), arguments[1:], strict=False):
        if flag == "--profile" and not Path(name).exists() and (ROOT / "profiles" / name).is_dir():
            arguments[arguments.index(name)] = str(ROOT / "profiles" / name)
    os.execv(sys.executable, command + arguments)
