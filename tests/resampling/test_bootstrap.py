import warnings

import causal_core as cc
import numpy as np
import pandas as pd
import pytest
from causal_core.discovery import ScreeningWarning
from causal_core.errors import TooFewRowsError
from distributed import Client


@pytest.fixture(scope="module")
def collider():
    """a -> c <- b, c -> d, and a weak a -> e that only some replicates find."""
    a, b, c, d, e = np.random.default_rng(0).normal(size=(5, 1500))
    c += a + b
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d + c, "e": e + 0.1 * a})


def edges(frame, **settings):
    return cc.bootstrap(frame, "pc", **{"replicates": 12, "size": 500} | settings).edges()


@pytest.mark.parametrize("scheme", ["subsample", "bootstrap"])
def test_the_true_arcs_are_selected(collider, scheme):
    arcs = edges(collider.drop(columns="e"), scheme=scheme).query("selected")
    assert set(arcs["source"] + arcs["target"]) == {"ac", "bc", "cd"}
    assert arcs["directed"].all()


def test_the_seed_decides_the_result_and_the_tables_order_does_not(collider):
    shuffled = collider.sample(frac=1, random_state=0).iloc[:, ::-1] * 1000
    assert edges(collider).equals(edges(shuffled))
    assert not edges(collider).equals(edges(collider, seed=1))


def test_more_replicates_extend_the_same_series(collider):
    few, many = (cc.bootstrap(collider, "pc", replicates=count, size=300) for count in (3, 6))
    assert few.replicates == many.replicates[:3]


def test_processes_and_dask_give_the_same_table(collider):
    alone = edges(collider)
    assert alone.equals(edges(collider, workers=2))
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with Client(processes=False, n_workers=1, threads_per_worker=1, **where) as client:
        assert alone.equals(edges(collider, client=client))


@pytest.mark.parametrize("kind", ["continuous", "coarse"])
def test_repeated_rows_do_not_inflate_the_test(kind):
    values = np.random.default_rng(0).normal(size=(600, 14))
    frame = pd.DataFrame(values if kind == "continuous" else values.round()).add_prefix("x")
    found = edges(frame, scheme="bootstrap", size=600, max_depth=0, alpha=0.05)
    # Counted with their repeats, the rows would give 17% of the independent pairs an edge.
    assert found["frequency"].sum() / 91 < 0.09


def test_a_column_that_is_constant_in_some_replicates_is_judged_on_the_others():
    x = np.random.default_rng(0).normal(size=400)
    x[:2] = 30, 31
    frame = pd.DataFrame({"x": x, "rare": (x > 20) * 1.0})
    with warnings.catch_warnings():
        warnings.simplefilter("error", ScreeningWarning)
        result = cc.bootstrap(frame, "pc", replicates=20, size=100)
    assert 0 < sum(len(replicate.seen) == 2 for replicate in result.replicates) < 20
    assert result.edges()["frequency"].tolist() == [1.0]


def test_what_is_left_out_is_announced_once(collider):
    with pytest.warns(ScreeningWarning, match="flat") as caught:
        edges(collider.assign(flat=2.0), replicates=3)
    assert len(caught) == 1


def test_knowledge_holds_in_the_average(collider):
    found = edges(collider, knowledge={"required": [["e", "b"]], "absent": [["c", "d"]]})
    pairs = found.set_index(found["source"] + found["target"])
    assert pairs.loc["eb", ["frequency", "directed"]].tolist() == [1.0, True]
    assert not {"cd", "dc"} & set(pairs.index)


def test_too_few_rows_are_refused(collider):
    with pytest.raises(TooFewRowsError, match="at least 10"):
        edges(collider.head(12))
