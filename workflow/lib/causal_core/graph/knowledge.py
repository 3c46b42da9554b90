"""What is known about the graph before the data are seen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from causal_core.arrays import Booleans
from causal_core.errors import InputError, unknown_name

Pairs = tuple[tuple[str, str], ...]
_PAIR_KEYS = ("required", "forbidden", "absent")


@dataclass(frozen=True)
class Constraints:
    """Knowledge by position: the arc i -> j may exist if `allowed[i, j]`, and must if required."""

    allowed: Booleans
    required: Booleans
    #: Whether i comes before j in any causal order, by the tiers or a required arc. Acyclic.
    precedes: Booleans

    @property
    def one_way(self) -> Booleans:
        """Whether an edge between i and j could only be the arc i -> j."""
        return self.required | (self.allowed & ~self.allowed.T)

    @classmethod
    def none(cls, variables: int) -> "Constraints":
        required, precedes = np.zeros((2, variables, variables), dtype=bool)
        return cls(~np.eye(variables, dtype=bool), required, precedes)


@dataclass(frozen=True)
class Knowledge:
    """Tiers and pairs of variable names. Contradictions are refused."""

    #: Earliest first: no arc points into an earlier tier. A variable in no tier is free.
    tiers: tuple[tuple[str, ...], ...] = ()
    #: Arcs (cause, effect) that exist.
    required: Pairs = ()
    #: Arcs (cause, effect) that do not exist, though their reverse may.
    forbidden: Pairs = ()
    #: Pairs with no edge either way.
    absent: Pairs = ()

    def __post_init__(self) -> None:
        for key in ("tiers", *_PAIR_KEYS):
            object.__setattr__(self, key, _lists_of_names(key, getattr(self, key)))
        self._refuse_contradictions()

    @classmethod
    def of(cls, knowledge: "Knowledge | Mapping[str, Any] | None") -> "Knowledge":
        """Accept what a user may pass as `knowledge`."""
        if knowledge is None:
            return cls()
        if isinstance(knowledge, Knowledge):
            return knowledge
        keys = [field.name for field in fields(cls)]
        if not isinstance(knowledge, Mapping):
            raise InputError(f"knowledge must be a mapping of {', '.join(keys)}, not {knowledge!r}")
        for key in knowledge:
            if key not in keys:
                raise unknown_name("knowledge key", key, keys)
        return cls(**knowledge)

    def check_names(self, columns: Iterable[str]) -> None:
        """Refuse a name that is not a column."""
        if mentioned := [name for lists in vars(self).values() for row in lists for name in row]:
            known = set(columns)
            for name in mentioned:
                if name not in known:
                    raise unknown_name("variable in knowledge", name, sorted(map(str, known)))

    def restricted_to(self, names: Iterable[str]) -> "Knowledge":
        """The part that speaks of these variables alone."""
        kept = set(names)
        tiers = (tuple(name for name in tier if name in kept) for tier in self.tiers)
        pairs = {key: tuple(filter(kept.issuperset, getattr(self, key))) for key in _PAIR_KEYS}
        return Knowledge(tuple(filter(None, tiers)), **pairs)

    def constraints(self, names: Sequence[str]) -> Constraints:
        """Matrices over `names`, in their order. Knowledge of other variables is ignored."""
        free = Constraints.none(len(names))
        allowed, required, precedes = free.allowed, free.required, free.precedes
        position = {name: i for i, name in enumerate(names)}

        def positions(pairs: Pairs) -> list[tuple[int, int]]:
            return [(position[a], position[b]) for a, b in pairs if {a, b} <= position.keys()]

        if tier_of := self._tier_of():
            tier = np.array([tier_of.get(name, np.nan) for name in names])
            precedes |= tier[:, None] < tier
            allowed &= ~precedes.T
        for a, b in positions(self.forbidden):
            allowed[a, b] = False
        for a, b in positions(self.absent):
            allowed[a, b] = allowed[b, a] = False
        for a, b in positions(self.required):
            required[a, b], precedes[a, b], allowed[b, a] = True, True, False
        return Constraints(allowed, required, precedes)

    def _tier_of(self) -> dict[str, int]:
        return {name: number for number, tier in enumerate(self.tiers) for name in tier}

    def _refuse_contradictions(self) -> None:
        tier_of = self._tier_of()
        for number, tier in enumerate(self.tiers):
            for name in tier:
                if tier_of[name] != number:
                    raise InputError(f"knowledge puts {name!r} in two tiers; keep it in one")
        causes: dict[str, list[str]] = {}
        for a, b in self.required:
            if (a, b) in self.forbidden or (a, b) in self.absent or (b, a) in self.absent:
                raise InputError(f"knowledge both requires and bans {a} -> {b}; remove one")
            causes.setdefault(b, []).append(a)
        try:
            order = list(TopologicalSorter(causes).static_order())
        except CycleError as error:
            cycle = " -> ".join(map(str, error.args[1]))
            raise InputError(f"knowledge requires the cycle {cycle}; remove an arc") from None
        ancestors: dict[str, list[str]] = {}
        for effect in order:
            ancestors[effect] = list(
                dict.fromkeys(a for b in causes.get(effect, ()) for a in (b, *ancestors[b]))
            )
            for cause in ancestors[effect]:
                if tier_of.get(cause, 0) > tier_of.get(effect, len(self.tiers)):
                    raise InputError(
                        f"knowledge requires {cause} to cause {effect}, which is in an earlier "
                        "tier; change the tiers or the required arcs"
                    )


def _lists_of_names(key: str, lists: Any) -> tuple[tuple[str, ...], ...]:
    """An immutable copy of one key's value, checked for shape."""
    shape = "[[a, b], [c]]" if key == "tiers" else "[[a, b], [a, c]]"
    if lists is None:
        return ()
    if not _is_list(lists):
        raise InputError(f"knowledge {key} must be a list of lists like {shape}, not {lists!r}")
    copied = []
    for entry in lists:
        names = tuple(entry) if _is_list(entry) else None
        if names is None or not all(map(np.isscalar, names)):
            raise InputError(f"knowledge {key} must be lists of names like {shape}, not {entry!r}")
        if key != "tiers" and (len(names) != 2 or names[0] == names[1] or isinstance(entry, set)):
            raise InputError(f"knowledge {key} takes pairs of two variables, not {entry!r}")
        copied.append(names)
    return tuple(copied)


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)
