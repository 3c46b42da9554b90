import numpy as np
import pytest
from causal_core.graph.equivalence import extend_to_dag
from causal_core.graph.knowledge import Constraints, Knowledge
from causal_core.graph.orientation import apply_knowledge, close_under_meek, cpdag_of, reaches
from graph_oracles import arcs_of, colliders_of, equivalent_dags, is_acyclic, random_dag


def small_dags(count):
    rng = np.random.default_rng(0)
    dags = (random_dag(rng, 5, degree=2.8) for _ in range(count))
    return [(rng, dag) for dag in dags if dag.sum() <= 8]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("0>1 1-2", "0>1 1>2"),
        ("0>1 1>2 0-2", "0>1 1>2 0>2"),
        ("0-1 0-2 0-3 1>3 2>3", "0-1 0-2 0>3 1>3 2>3"),
        ("0-1 0-2 0-3 1>2 2>3", "0-1 0-2 0>3 1>2 2>3"),
    ],
    ids=["rule 1", "rule 2", "rule 3", "rule 4"],
)
def test_each_of_meeks_rules(before, after):
    assert np.array_equal(close_under_meek(arcs_of(4, before)), arcs_of(4, after))


def test_cpdag_is_the_union_of_the_equivalent_dags_that_obey_the_knowledge():
    for rng, dag in small_dags(80):
        members = list(equivalent_dags(dag))
        assert np.array_equal(cpdag_of(dag), np.any(members, axis=0))

        known = dag & (rng.random(dag.shape) < 0.3)
        constraints = Constraints.none(5)
        constraints.allowed[known.T] = False
        obedient = [member for member in members if member[known].all()]
        assert np.array_equal(cpdag_of(dag, constraints), np.any(obedient, axis=0))


def test_labelling_meeks_rules_and_extension_agree_on_larger_graphs():
    rng = np.random.default_rng(1)
    for _ in range(100):
        dag = random_dag(rng, 15, degree=rng.uniform(1, 12))
        pattern = dag | dag.T
        for a, child, b in colliders_of(dag):
            pattern[child, [a, b]] = False
        assert np.array_equal(close_under_meek(pattern), cpdag_of(dag))

        member, order = extend_to_dag(cpdag_of(dag))
        assert len(order) == 15 and is_acyclic(member) and member.sum() == dag.sum()
        assert colliders_of(member) == colliders_of(dag)


def test_a_chordless_ring_has_no_extension():
    assert len(extend_to_dag(arcs_of(4, "0-1 1-2 2-3 3-0"))[1]) < 4


def test_inconsistent_graphs_gain_no_cycle_and_ignore_the_order_of_variables():
    rng = np.random.default_rng(2)
    for _ in range(300):
        dag = random_dag(rng, 9)
        arcs = dag | (dag & (rng.random(dag.shape) < 0.7)).T
        closed, shuffle = close_under_meek(arcs), np.ix_(*[rng.permutation(9)] * 2)
        assert is_acyclic(closed)
        assert np.array_equal(closed | closed.T, dag | dag.T)
        assert np.array_equal(close_under_meek(arcs[shuffle]), closed[shuffle])


def test_an_edge_pushed_both_ways_stays_undirected_and_is_marked():
    arcs, conflicts = arcs_of(4, "0>1 1-2 3>2"), np.zeros((4, 4), dtype=bool)
    assert np.array_equal(close_under_meek(arcs, conflicts=conflicts), arcs)
    assert np.array_equal(conflicts, arcs_of(4, "1-2"))


def test_an_ambiguous_triple_implies_nothing():
    arcs, ambiguous = arcs_of(3, "0>1 1-2"), np.zeros((3, 3, 3), dtype=bool)
    ambiguous[0, 1, 2] = ambiguous[2, 1, 0] = True
    assert np.array_equal(close_under_meek(arcs, ambiguous=ambiguous), arcs)


def test_bans_that_would_force_a_cycle_cost_one_edge():
    constraints = Knowledge(forbidden=[("a", "b"), ("b", "c"), ("c", "a")]).constraints("abc")
    arcs = apply_knowledge(arcs_of(3, "0-1 1-2 2-0"), constraints)
    assert is_acyclic(arcs) and arcs.sum() == 2 and not (arcs & ~constraints.allowed).any()


def test_only_directed_edges_reach():
    arcs = arcs_of(4, "0>1 1>2 2-3")
    assert reaches(arcs, 0, 2) and not reaches(arcs, 2, 0) and not reaches(arcs, 0, 3)
