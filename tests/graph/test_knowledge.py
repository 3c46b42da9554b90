import numpy as np
import pytest
from causal_core import InputError, Knowledge

KNOWN = {
    "tiers": [["a"], ["b", "c"]],
    "required": [["c", "d"]],
    "forbidden": [["b", "c"]],
    "absent": [["a", "d"]],
}


def test_constraints_follow_the_order_of_the_names():
    constraints = Knowledge.of(KNOWN).constraints(["d", "c", "b", "a"])

    def pairs(matrix):
        return {"dcba"[i] + "dcba"[j] for i, j in np.argwhere(matrix)}

    assert pairs(constraints.allowed) == {"ab", "ac", "cb", "cd", "bd", "db"}
    assert pairs(constraints.required) == {"cd"}
    assert pairs(constraints.precedes) == {"ab", "ac", "cd"}


def test_empty_knowledge_and_restriction():
    knowledge = Knowledge.of(KNOWN)
    assert Knowledge.of(None) == Knowledge.of({"tiers": None}) == Knowledge()
    part = knowledge.restricted_to(["b", "c"])
    assert part == Knowledge(tiers=[["b", "c"]], forbidden=[["b", "c"]])
    assert np.array_equal(part.constraints("bc").allowed, knowledge.constraints("bc").allowed)


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"teirs": []}, "did you mean 'tiers'"),
        ([["a", "b"]], "must be a mapping"),
        ({"tiers": ["a", "b"]}, "lists of names"),
        ({"required": "a"}, "list of lists"),
        ({"required": [["a", ["b"]]]}, "lists of names"),
        ({"forbidden": [["a", "b", "c"]]}, "pairs of two"),
        ({"absent": [["a", "a"]]}, "pairs of two"),
        ({"tiers": [["a"], ["a"]]}, "'a' in two tiers"),
        ({"required": [["a", "b"]], "forbidden": [["a", "b"]]}, "requires and bans a -> b"),
        ({"required": [["a", "b"]], "absent": [["b", "a"]]}, "requires and bans a -> b"),
        ({"required": [["a", "b"], ["b", "c"], ["c", "a"]]}, "cycle"),
        ({"tiers": [["a"], ["b"]], "required": [["b", "a"]]}, "earlier tier"),
        ({"tiers": [["a"], ["b"]], "required": [["b", "x"], ["x", "a"]]}, "b to cause a"),
    ],
)
def test_mistakes_are_refused_in_one_line(knowledge, message):
    with pytest.raises(InputError, match=message) as error:
        Knowledge.of(knowledge)
    assert "\n" not in str(error.value)


def test_a_misspelt_variable_gets_the_nearest_name():
    with pytest.raises(InputError, match="did you mean 'spin'"):
        Knowledge(tiers=[["spn"]]).check_names(["mass", "spin"])
