"""The mock is what it claims: the real format, realistic values, and exactly its stated graph."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causal_core import InputError, read_catalog
from causal_core.catalogs.mock import mock_table, mock_truth, recipes, write_mock
from causal_core.catalogs.preprocess import preprocess
from causal_core.catalogs.spec import CatalogSpec

SPEC = CatalogSpec.of({"preset": "scsam"})


@pytest.fixture(scope="module")
def prepared():
    return preprocess(mock_table(20_000, 1), SPEC)


def test_the_files_hold_the_table_and_follow_the_seed(tmp_path):
    for folder, seed in (("a", 3), ("b", 3), ("c", 4)):
        write_mock(tmp_path / folder, galaxies=301, seed=seed)
    pd.testing.assert_frame_equal(
        read_catalog(tmp_path / "a"), mock_table(301, 3), check_exact=True
    )
    a, b, c = ([f.read_bytes() for f in sorted(tmp_path.glob(f"{name}/*/*.dat"))] for name in "abc")
    assert a == b != c
    assert len(a) == 8
    early = preprocess(read_catalog(tmp_path / "a", snapshot="z=1"), SPEC).values
    assert early["t_merge_major"].max() < 5.9
    with pytest.raises(InputError, match="the mock holds"):
        mock_table(10**9)


def test_the_cuts_select_on_no_effect(prepared):
    table = mock_table(20_000, 1)
    by_halo = table.query("sat_type == 0 and m_strip >= 1e11")
    assert prepared.variables.shape == (20_000, 26)
    assert prepared.values["m_star"].tolist() == by_halo["m_star"].tolist()
    assert set(table["sat_type"]) == set(range(6))
    assert (table["m_star"] < 1e8).any()


def test_values_are_like_the_models(prepared):
    values = prepared.values
    tails = [0.05, 0.5, 0.95]
    np.testing.assert_allclose(values["spin"].quantile(tails), [0.013, 0.042, 0.1], rtol=0.1)
    np.testing.assert_allclose(values["c_nfw"].quantile(tails), [5.4, 11.8, 29], rtol=0.2)
    assert (values["m_cool"] == 0).mean() == pytest.approx(0.21, abs=0.03)
    assert values["t_merge_major"].isna().mean() == pytest.approx(0.22, abs=0.03)
    assert mock_table(400)["t_merge_major"].max() == 113.702
    law = 1.7 * (200 / values["v_disk"]) ** 3 * values["sfr"]
    assert (values["m_outflow"] / law).median() == pytest.approx(1, abs=0.02)
    assert (values["m_bulge"] < values["m_star"]).all()


def test_the_truth_is_a_dag_of_real_effects(prepared):
    truth = mock_truth()
    graph = nx.from_pandas_edgelist(truth, create_using=nx.DiGraph)
    assert nx.is_directed_acyclic_graph(graph)
    assert set(graph) == set(prepared.variables)
    values = prepared.values.fillna(recipes.NEVER)

    def redrawn(name, table):
        noise = recipes.Noise(np.random.default_rng(0), len(table))
        return recipes.RECIPES[name](noise, *(table[c].to_numpy() for c in recipes.causes(name)))

    for cause, effect in graph.edges:
        shuffled = values.assign(**{cause: np.roll(values[cause], 1)})
        assert np.mean(redrawn(effect, values) != redrawn(effect, shuffled)) > 0.1


def test_ingested_sizes_depend_on_their_stated_causes_alone(prepared):
    """r_half is derived from the disk and the bulge, and must carry no trace of them."""
    values = prepared.values
    noise = recipes.Noise(np.random.default_rng(0), len(values))
    noise.dex = lambda scatter: 1
    causes = (values[name] for name in recipes.causes("r_half"))
    residual = np.log10(values["r_half"] / recipes.RECIPES["r_half"](noise, *causes))
    assert residual.std() == pytest.approx(0.08, abs=0.003)
    others = prepared.variables.drop(
        columns=["r_half", "sigma_bulge", "sfr", "sfr_1gyr", "m_outflow"]
    )
    others["bulge share"] = values["m_bulge"] / values["m_star"]
    assert others.corrwith(residual).abs().max() < 4 / np.sqrt(len(values))
