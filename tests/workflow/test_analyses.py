"""Whole runs, judged by what they find."""

import pandas as pd
import pytest
from causal_core.files import read_table


def test_samples_are_compared_and_too_few_rows_stop_no_other_method(start_project, tmp_path):
    entry = {"path": "toy.csv", "truth": "truth.csv", "samples": {"few": ["a > 1.3"], "all": []}}
    project = start_project(tmp_path, catalogs={"toy": entry}, methods=["pc", "iamb"])
    project.configure(methods=["pc", {"method": "iamb", "test": "fisher_z"}])
    project.configure(resampling={"replicates": 3})
    (tmp_path / "truth.csv").write_text("source,target\na,c\nb,c\nc,d\n")
    project.run()
    few, whole = (tmp_path / "results" / name for name in ("toy_few", "toy_all"))
    assert pd.read_parquet(few / "values.parquet")["a"].min() > 1.3
    assert "iamb needs at least 50" in (few / "iamb/skipped.txt").read_text()
    assert read_table(few / "iamb/edges.csv").empty
    assert not (whole / "iamb/skipped.txt").exists()
    for edges in (few / "pc/edges.csv", few / "consensus/edges.csv", whole / "iamb/edges.csv"):
        assert read_table(edges)["selected"].any()
    assert len(read_table(whole / "truth.csv")) == 3
    assert "toy_few" in project.read("comparison.html")


@pytest.mark.system
def test_spin_sets_the_size_of_real_galaxies(start_project, reference, tmp_path):
    path = str(reference / "galaxies/tng100_centrals.csv")
    project = start_project(
        tmp_path,
        catalogs={"tng": {"path": path, "preset": "scsam", "targets": ["r_half"]}},
        methods=["kernel_pc"],
        resampling={"replicates": 10, "size": 4000},
    )
    project.run("equations")
    edges = read_table(tmp_path / "results/tng/kernel_pc/edges.csv").query("selected")
    assert ("spin", "r_half") in set(zip(edges["source"], edges["target"], strict=True))
    (law,) = read_table(tmp_path / "results/tng/equations.csv").query("selected")["equation"]
    assert "spin" in law
