"""What a search may ask of an independence test or a score."""

from typing import Protocol

from causal_core.arrays import Floats, Integers


class IndependenceTest(Protocol):
    """Tests of conditional independence on one sample, asked in batches."""

    #: Whether a test costs less than choosing it, so a search should ask many per edge at once.
    cheap: bool

    def p_values(self, x: Integers, y: Integers, given: Integers) -> Floats:
        """Test x[i] against y[i] given the set given[i]; shapes (m,), (m,) and (m, size).

        The p-value is NaN where the set determines x or y, which leaves nothing to test: such a
        set must not separate the pair.
        """
        ...


class Score(Protocol):
    """A decomposable, cached score of one sample, in nats. Higher is better."""

    def local(self, child: int, parents: tuple[int, ...]) -> float:
        """The score of `child` given its parents, which are sorted."""
        ...

    def changes(self, child: int, parents: tuple[int, ...]) -> Floats:
        """What `local` gains when each variable joins the parents, or leaves if it is one."""
        ...
