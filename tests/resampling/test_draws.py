import numpy as np
import pandas as pd
import pytest
from causal_core.errors import InputError
from causal_core.resampling.draws import Draws, population_of


@pytest.mark.parametrize(("rows", "expected"), [(100_000, 4000), (6000, 3792), (35, 22)])
def test_a_subsample_has_distinct_rows_and_at_most_the_bootstrap_share(rows, expected):
    drawn, _ = Draws.of(rows, size=4000, scheme="subsample", seed=0).draw(3)
    assert len(set(drawn)) == len(drawn) == expected
    assert 0 <= drawn.min() <= drawn.max() < rows


def test_a_bootstrap_draw_counts_each_repeated_row_once():
    drawn, _ = Draws.of(20_000, size=10**6, scheme="bootstrap", seed=0).draw(0)
    assert len(set(drawn)) == len(drawn)
    assert len(drawn) / 20_000 == pytest.approx(1 - 1 / np.e, abs=0.01)


def test_a_draw_depends_on_its_seed_and_number_alone():
    def draw(seed, number):
        rows, search_seed = Draws.of(1000, size=50, scheme="subsample", seed=seed).draw(number)
        return tuple(rows), search_seed

    every = [draw(seed, number) for seed in range(5) for number in range(5)]
    assert every[7] == draw(1, 2)
    assert len({rows for rows, _ in every}) == len({seed for _, seed in every}) == 25


def test_every_row_is_drawn_equally_often():
    draws = Draws.of(50, size=20, scheme="subsample", seed=1)
    counts = np.bincount(np.concatenate([draws.draw(number)[0] for number in range(2000)]))
    assert np.abs(counts - 800).max() < 4 * np.sqrt(2000 * 0.4 * 0.6)


def test_the_population_ignores_the_order_of_rows_and_columns():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 3)), columns=list("abc"))
    frame = frame.assign(tied=rng.integers(3, size=200), name="NGC", flat=1.0)
    shuffled = frame.sample(frac=1, random_state=1).iloc[:, ::-1]
    population, screened = population_of(frame)
    pd.testing.assert_frame_equal(population, population_of(shuffled)[0])
    assert set(screened.set_aside) == {"name", "flat"}
    assert sorted(population["a"]) == sorted(frame["a"])


@pytest.mark.parametrize(
    ("change", "message"),
    [({"scheme": "bootstrp"}, "'bootstrap'"), ({"size": 0}, "size"), ({"seed": -1}, "seed")],
)
def test_bad_settings_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        Draws.of(100, **{"size": 10, "scheme": "subsample", "seed": 0} | change)
