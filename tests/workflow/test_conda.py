"""The rules in their conda environments, real PySR among them."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import sympy
from causal_core.files import read_table


@pytest.mark.system
def test_pysr_recovers_a_planted_law_through_the_workflow(start_project, require, tmp_path):
    require(shutil.which("conda"), "conda is not on the PATH")
    rng = np.random.default_rng(0)
    a, b = 3 * 10 ** rng.normal(0, 0.5, 3000), 60 * 10 ** rng.normal(0, 0.4, 3000)
    law = 2e22 * a**0.7 * np.exp(-b / 150)
    table = pd.DataFrame({"a": a, "b": b, "y": law * 10 ** rng.normal(0, 0.05, 3000)})
    table.to_csv(tmp_path / "law.csv", index=False)
    project = start_project(
        tmp_path,
        catalogs={"law": {"path": "law.csv", "targets": ["y"]}},
        resampling={"replicates": 3},
        equations={"engine": "pysr", "graph": "pc", "effort": 0.25},
    )
    project.run("results/law/equations.csv", "--sdm", "conda", timeout=1500)
    environments = list(tmp_path.glob(".snakemake/conda/*/bin"))
    shutil.rmtree(tmp_path / ".snakemake/conda")  # gigabytes, which pytest would keep

    assert len(environments) == 2
    assert "pysr" in json.loads(project.read("law/equations/versions.json"))
    (found,) = read_table(tmp_path / "results/law/equations.csv").query("selected").itertuples()
    assert (found.engine, found.kind) == ("pysr", "symbolic")
    predicted = sympy.lambdify(sympy.symbols("a b"), sympy.sympify(found.equation))(a, b)
    assert np.quantile(np.abs(np.log10(predicted / law)), 0.95) < 0.02
