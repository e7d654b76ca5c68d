"""Several formulas as one function, so that they share their work."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sympy import Expr, Symbol

from symgeom.algebra.quantity import Notation, Quantity
from symgeom.codegen import module
from symgeom.codegen.names import argument_names
from symgeom.errors import InputError
from symgeom.formula import Formula
from symgeom.geometry.entries import table
from symgeom.progress import tracked
from symgeom.routines.solving import Routine


@tracked
class Bundle:
    """Several formulas or routines as one module, and as one function that returns a tuple.

    Those with the same arguments, domain and conditions share their work. In the module they have a further function
    such as `metric_and_christoffel`, which gives all their components along the last axis.
    """

    def __init__(self, *formulas: Formula | Routine) -> None:
        if not formulas or not all(isinstance(formula, Formula | Routine) for formula in formulas):
            raise InputError("a bundle takes one or more formulas, such as Bundle(model.metric(), model.christoffel())")
        self._quantities = [formula.quantity for formula in formulas]
        self.arguments = tuple(dict.fromkeys(x for formula in formulas for x in formula.arguments))
        # A divergence stays apart, to keep its own way with close points.
        kinds = [
            i if q.pair else (q.arguments, q.region, q.conditions, q.otherwise) for i, q in enumerate(self._quantities)
        ]
        firsts = [*map(kinds.index, kinds)]
        self._groups = [[i for i, own in enumerate(firsts) if own == first] for first in dict.fromkeys(firsts)]

    def source(self, target: str = "numpy") -> str:
        """One standalone module with a function for each formula, and one for each group that shares its work."""
        return module.source([*self._quantities, *(self._packed(g) for g in self._groups if len(g) > 1)], target)

    def compile(self, target: str = "numpy") -> Callable[..., tuple[Any, ...]]:
        """A function of all `arguments`, by position or name, that returns each formula's result."""
        parts = [
            (
                module.compile_function(self._packed(group), target),
                [self.arguments.index(x) for x in self._quantities[group[0]].arguments],
                {i: self._quantities[i].shape for i in group},
            )
            for group in self._groups
        ]
        return _Unpacking(argument_names(self.arguments), parts)

    def _packed(self, group: Sequence[int]) -> Quantity:
        members = [self._quantities[i] for i in group]
        if len(members) == 1:
            return members[0]
        flat: list[Expr] = []
        places = []
        for member in members:
            places.append(Symbol(f"{member.notation.name} from {len(flat)} on (shape {member.shape}, by rows)"))
            flat += table(Formula(member)).ravel().tolist()
        name, title = "_and_".join(q.notation.name for q in members), " and ".join(q.notation.title for q in members)
        return replace(
            members[0],
            notation=Notation(name, title, "", "_"),
            shape=(len(flat),),
            components={(i,): entry for i, entry in enumerate(flat) if entry != 0},
            labels=tuple(places),
        )


@dataclass(frozen=True)
class _Unpacking:
    names: Sequence[str]
    # A function, the positions of its arguments, and the shape of each of its formulas by their place in the result.
    parts: Sequence[tuple[Callable[..., Any], Sequence[int], dict[int, tuple[int, ...]]]]

    def __call__(self, /, *given: Any, **named: Any) -> tuple[Any, ...]:
        if len(given) > len(self.names) or named.keys() != {*self.names[len(given) :]}:
            raise TypeError(f"the arguments are {', '.join(self.names)}, each once")
        arguments, results = [*given, *(named[name] for name in self.names[len(given) :])], {}
        for function, positions, shapes in self.parts:
            packed, start = function(*(arguments[i] for i in positions)), 0
            for place, shape in shapes.items():
                stop = start + math.prod(shape)
                is_whole = len(shapes) == 1
                results[place] = packed if is_whole else packed[..., start:stop].reshape(packed.shape[:-1] + shape)[()]
                start = stop
        return tuple(results[place] for place in sorted(results))
