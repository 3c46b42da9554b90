"""Filling an HTML template. Jinja escapes everything that is not marked as our own markup."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from causal_core.files import written_whole
from causal_core.report import wording
from causal_core.report.results import MOCK_NOTICE


def write_page(template: str, output: str | Path, **context: Any) -> None:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    for name in ("count", "exponent_digits", "listing", "percent", "r_squared", "scatter"):
        environment.filters[name] = getattr(wording, name)
    page = environment.get_template(template).render(mock_notice=MOCK_NOTICE, **context)
    with written_whole(output) as scratch:
        scratch.write_text(page, encoding="utf-8")
