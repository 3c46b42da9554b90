"""The package in a clean environment, outside the clone."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from causal_core.files import read_table

pytestmark = pytest.mark.system

#: The demo, with less of the same work.
BRIEF = ("--config", "resampling={replicates: 2, size: 1000}", "equations={effort: 0.1}")


@pytest.fixture(scope="module")
def demos(tmp_path_factory, root, require):
    """The demo's folder of results, from a wheel and from a git URL."""
    require(shutil.which("uv") and (root / ".git").exists(), "needs uv and a git clone")
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")}
    built = tmp_path_factory.mktemp("wheel")
    subprocess.run(["uv", "build", "--quiet", "--out-dir", built, root], check=True)
    folders = []
    for source in (next(built.glob("*.whl")), f"git+{root.as_uri()}"):
        folder = tmp_path_factory.mktemp("user")
        for command in (
            ["uv", "venv", "--quiet", "--python", sys.executable],
            ["uv", "pip", "install", "--quiet", source],
            [".venv/bin/galcause", "init"],
            [".venv/bin/galcause", "run", *BRIEF],
        ):
            subprocess.run(command, cwd=folder, env=environment, check=True, timeout=900)
        shutil.rmtree(folder / ".venv")
        folders.append(folder / "results/mock")
    return folders


def test_the_wheel_and_a_git_url_run_the_demo_to_its_report(demos):
    for folder in demos:
        assert "mock" in (folder / "report.html").read_text()
        assert json.loads((folder / "provenance.json").read_text())["mock"]
        laws = read_table(folder / "equations.csv").query("selected")
        assert list(laws["target"]) == ["r_half", "m_outflow"]


def test_two_runs_with_one_seed_give_identical_tables(demos):
    first, second = (
        {
            file.relative_to(folder): file.read_bytes()
            for file in folder.rglob("*")
            if file.suffix in (".csv", ".parquet", ".tex")
        }
        for folder in demos
    )
    assert len(first) > 20
    assert first == second
