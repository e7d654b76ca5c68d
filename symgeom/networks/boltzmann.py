"""Boltzmann machines (Amari and Nagaoka, Methods of Information Geometry, section 8.2)."""

from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from itertools import combinations, combinations_with_replacement, product
from numbers import Integral
from typing import Any

import numpy as np
import sympy
from sympy import Expr, S, Symbol

from symgeom.algebra.calculus import derivative, logarithm
from symgeom.algebra.derivation import by
from symgeom.algebra.domains import REALS, Integers, Region
from symgeom.algebra.implicit import GradientEquations
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Index, Notation, Quantity
from symgeom.errors import InputError
from symgeom.expectation.law import Law
from symgeom.formula import Derived, Formula
from symgeom.geometry.dually_flat.potential import Potential
from symgeom.geometry.notation import METRIC, SKEWNESS
from symgeom.inference.multiterminal.cells import finished
from symgeom.inference.multiterminal.tables import JointTable
from symgeom.models.divergences import KL
from symgeom.models.model import Model
from symgeom.networks.conditional import ConditionalModel
from symgeom.networks.em import Learner, Learning

_MOST_UNITS = 10
_SHORT = 2  # units, up to which a result over one denominator is shorter than the sums that define it
_SUMMED = by("finite sum")
_STATIONARY = Notation("stationary_law", "Stationary law", "p", "_")
_TRANSITION = Notation("transition_matrix", "Transition probabilities", "P", "__")
_FIRING = Notation("firing_probabilities", "Firing probabilities", "f", "_")
_ENERGY = Notation("energy", "Energy", "E")
_CLAMPED = Notation("clamped_means", "Means with the visible units clamped", r"\eta", "_")
_PROJECTION = Notation("projection", "Nearest machine", r"\theta", "^")


class BoltzmannMachine(Model):
    """The stationary law (8.24) of the visible units x_1, ..., in the weights w_12, ... and the thresholds h_1, ...

    Hidden units are numbered after the visible ones. `links` lists the pairs of units that have a weight; by default
    all do. A state is numbered as a binary number with x_1 as its leading digit.

    >>> BoltzmannMachine(2).stationary_law().at(w_12="log(3)", h_1="log(2)", h_2=0)
    [1/4, 1/4, 1/8, 3/8]
    """

    def __init__(self, visible: int, hidden: int = 0, links: Iterable[tuple[int, int]] | None = None) -> None:
        size = _size(visible, hidden)
        self.visible, self.hidden, self.links = int(visible), int(hidden), _links(links, size)
        self.units = x = tuple(Symbol(f"x_{i + 1}") for i in range(size))
        self._statistics = {Symbol(f"w_{i}{'_' * (j > 9)}{j}"): x[i - 1] * x[j - 1] for i, j in self.links}
        self._statistics |= {Symbol(f"h_{i}"): -unit for i, unit in enumerate(x, 1)}
        self._energy = -sympy.Add(*(theta * statistic for theta, statistic in self._statistics.items()))
        self._states = _states_of(x)
        self._weights = [sympy.exp(-self._energy.xreplace(state)) for state in self._states]
        self._partition = sympy.Add(*self._weights)
        unseen = _states_of(x[visible:])
        density = sympy.Add(*(sympy.exp(-self._energy.xreplace(state)) for state in unseen)) / self._partition
        region = Region(dict.fromkeys(x[:visible], Integers(S.Zero, S.One)) | dict.fromkeys(self._statistics, REALS))
        self._adopt(Law(density, x[:visible], tuple(self._statistics), region), S.One, "Boltzmann machine")

    @staticmethod
    def restricted(visible: int, hidden: int) -> "BoltzmannMachine":
        """With a weight between each visible and each hidden unit, and no other."""
        size = _size(visible, hidden)
        return BoltzmannMachine(visible, hidden, product(range(1, visible + 1), range(visible + 1, size + 1)))

    def __reduce__(self) -> tuple[Any, ...]:
        return BoltzmannMachine, (self.visible, self.hidden, self.links)

    def _written(self, kind: Notation, components: Mapping[Index, Expr], labels: tuple[Symbol, ...]) -> Formula:
        """A tensor as it stands."""
        shape, present = (len(labels),) * kind.rank, {index: value for index, value in components.items() if value != 0}
        return Formula(Quantity(kind, shape, present, labels, self.coordinates, self.region), _SUMMED)

    def _of_units(self, kind: Notation, value: Expr | list[Expr]) -> Formula:
        region = self.complete()._law.region
        return Formula(Quantity.written(kind, value, self.coordinates + self.units, region, self.units), _SUMMED)

    # The dynamics

    def energy(self) -> Formula:
        """E(x) of (8.25); all the units are its last arguments."""
        return self._of_units(_ENERGY, self._energy)

    def _fields(self) -> list[Expr]:
        """u_i of (8.22)."""
        return [-self._energy.diff(unit) for unit in self.units]

    def firing_probabilities(self) -> Formula:
        """That a unit is 1 after its update (8.23); all the units are its last arguments."""
        return self._of_units(_FIRING, [1 / (1 + sympy.exp(-u)) for u in self._fields()])

    def transition_matrix(self) -> Formula:
        """From the state of the row to that of the column, when one unit, chosen at random, is updated."""
        size, fields = len(self.units), self._fields()
        entries: dict[Index, Expr] = {}
        for n, state in enumerate(self._states):
            gains = [(1 - 2 * state[x]) * u.xreplace(state) for x, u in zip(self.units, fields, strict=True)]
            entries |= {(n, n ^ (1 << size - 1 - i)): 1 / (1 + sympy.exp(-gain)) / size for i, gain in enumerate(gains)}
            entries[n, n] = sympy.Add(*(1 / (1 + sympy.exp(gain)) for gain in gains)) / size
        return self._written(_TRANSITION, entries, _state_names(size))

    @cached_property
    def _masses(self) -> list[Expr]:
        """Of the states of the visible units, times the partition function."""
        width = 2**self.hidden
        return [sympy.Add(*self._weights[start : start + width]) for start in range(0, len(self._weights), width)]

    def stationary_law(self) -> Formula:
        """The probability of each state of the visible units."""
        chances: dict[Index, Expr] = {(n,): mass / self._partition for n, mass in enumerate(self._masses)}
        return self._written(_STATIONARY, chances, _state_names(self.visible))

    # The geometry

    @remembered
    def complete(self) -> "BoltzmannMachine":
        """The same machine with every unit visible: an exponential family."""
        return BoltzmannMachine(len(self.units), 0, self.links) if self.hidden else self

    @remembered
    def potential(self) -> Potential:
        """log Z, of the complete machine. Its η are the means of x_i x_j and of -x_i."""
        return _LogPartition(self.complete())

    def given(self, *units: int) -> ConditionalModel:
        """The law of the other visible units, with these clamped as inputs. Weights that then have no effect go."""
        if not units or not set(units) < set(range(1, self.visible + 1)):
            raise InputError(f"name some, but not all, of the visible units 1 to {self.visible}")
        inputs = tuple(self.units[int(i) - 1] for i in dict.fromkeys(units))
        outputs = tuple(x for x in self.variables if x not in inputs)
        idle = {theta: S.Zero for theta, f in self._statistics.items() if f.free_symbols <= {*inputs}}
        weight = (self.density * self._partition).xreplace(idle)
        parameters, domains = tuple(x for x in self.coordinates if x not in idle), self._law.region.domains
        region = Region({symbol: domains[symbol] for symbol in (*outputs, *parameters, *inputs)})
        total = sympy.Add(*map(weight.xreplace, _states_of(outputs)))
        family = Model._of(Law(weight / total, outputs, parameters, region))
        return ConditionalModel._composed(family, {}, parameters, inputs, family.region, self.name)

    @cached_property
    def _clamped(self) -> list[list[Expr]]:
        """The means of the statistics, in each state of the visible units."""
        if not self.hidden:
            return [[f.xreplace(state) for f in self._statistics.values()] for state in self._states]
        return [[derivative(mass, theta) / mass for theta in self.coordinates] for mass in self._masses]

    @remembered
    def _moments(self, rank: int) -> dict[Index, Expr]:
        """Of the score, which is the clamped mean of the statistics less their free mean."""
        signs = [f.as_coeff_Mul()[0] for f in self._statistics.values()]
        firing = [[sign * mean for sign, mean in zip(signs, row, strict=True)] for row in self._clamped]

        @cache
        def raw(index: Index) -> Expr:
            """With its sign outside, so that equal sums are written alike and compiled once."""
            rows = zip(self._masses, firing, strict=True)
            total = sympy.Add(*(sympy.Mul(mass, *(row[i] for i in index)) for mass, row in rows))
            return sympy.Mul(*(signs[i] for i in index), total, 1 / self._partition)

        free = [raw((i,)) for i in range(self.dimension)]

        def central(index: Index) -> Expr:
            if rank == 2:
                return raw(index) - free[index[0]] * free[index[1]]
            mixed = sympy.Add(*(free[index[n]] * self._moments(2)[index[:n] + index[n + 1 :]] for n in range(3)))
            return raw(index) - mixed - sympy.Mul(*(free[i] for i in index))

        return {index: central(index) for index in combinations_with_replacement(range(self.dimension), rank)}

    def _exact(self, rank: int) -> Derived:
        return Derived(self._symmetric(rank, lambda i: self._field(self._moments(rank)[i])), derivation=_SUMMED)

    @remembered
    def _metric(self) -> Derived:
        return self._exact(2)

    @remembered
    def _skewness(self) -> Derived:
        return self._exact(3)

    @property
    def _is_short(self) -> bool:
        return len(self.units) <= _SHORT

    @remembered
    def metric(self) -> Formula:
        """g_ij."""
        return super().metric() if self._is_short else self._written(METRIC, self._moments(2), self.coordinates)

    @remembered
    def skewness(self) -> Formula:
        """T_ijk."""
        return super().skewness() if self._is_short else self._written(SKEWNESS, self._moments(3), self.coordinates)

    def kl(self, other: Any = None) -> Formula:
        """E_p[log(p/q)], of the visible units."""
        if other is not None or self._is_short:
            return super().kl(other)
        pair = self._pair()
        (*p, z_p), (*q, z_q) = (sympy.Tuple(*self._masses, self._partition).xreplace(e) for e in (pair.p, pair.q))
        mean = sympy.Add(*(a * (logarithm(a) - logarithm(b)) for a, b in zip(p, q, strict=True))) / z_p
        return pair.formula(KL, mean + sympy.log(z_q) - sympy.log(z_p), sympy.true, _SUMMED)

    # Learning

    def _target(self, target: Any) -> tuple[list[Expr], Region]:
        """A probability for each state of the visible units."""
        if isinstance(target, Mapping):
            states = list(product((0, 1), repeat=self.visible))
            if strangers := [state for state in target if state not in states]:
                raise InputError(f"{strangers[0]!r} is not a state; one is a tuple of {self.visible} zeros and ones")
            target = [target.get(state, 0) for state in states]
        table = JointTable(target)
        if table.shape not in ((2**self.visible,), (2,) * self.visible):
            raise InputError(f"the target needs {2**self.visible} probabilities, one for each visible state")
        if clashes := {symbol.name for symbol in table.region.domains} & {symbol.name for symbol in self.coordinates}:
            raise InputError(f"{min(clashes)} is a parameter of the machine, and may not occur in the target")
        return list(table.cells.flat), table.region

    def _clamped_means(self, target: list[Expr]) -> list[Expr]:
        return list(sympy.Matrix([target]) * sympy.Matrix(self._clamped))

    def clamped_means(self, target: Any) -> Formula:
        """The e-step: the η of q(visible) p(hidden | visible). Less the machine's own η, it is -∇KL(q‖p)."""
        q, region = self._target(target)
        return self._of_target(_CLAMPED, self._clamped_means(q), self.region.intersected(region))

    def _of_target(self, kind: Notation, values: list[Any], region: Region, route: str = "finite sum") -> Formula:
        quantity = Quantity.written(kind, [*map(S, values)], region.domains, region, self.coordinates)
        return Formula(quantity, by(route))

    def _learner(self, target: list[Expr]) -> Learner:
        if sympy.Tuple(*target).free_symbols:
            raise InputError("this is numerical, and needs numbers for the target's probabilities")
        statistics = np.array(self.complete()._clamped, float)
        return Learner(statistics, np.array(target, float), [x.name for x in self.coordinates])

    def projection(self, target: Any) -> Formula:
        """The parameters that minimise KL(target‖machine): the m-projection.

        Without hidden units it is unique. With them it is the best of several numerical descents.
        """
        q, region = self._target(target)
        if self.hidden:
            return self._of_target(_PROJECTION, list(self._learner(q).search()), region, "numerical search")
        if not region.domains and any(cell.is_zero for cell in q):
            self._learner(q).step(np.zeros(self.dimension))  # raises if the zeros need infinite weights
        exact = np.array([sympy.Rational(cell) if cell.is_Float else cell for cell in q], object)
        if (closed := self._by_the_links(JointTable._of(exact.reshape((2,) * self.visible), region))) is not None:
            rounded = [value.evalf(15) for value in closed] if sympy.Tuple(*q).has(sympy.Float) else closed
            return self._of_target(_PROJECTION, rounded, region, "marginal laws of the links")
        if not region.domains:
            numeric = list(self._learner(q).step(np.zeros(self.dimension)))
            return self._of_target(_PROJECTION, numeric, region, "Newton's method")
        system = GradientEquations.of(self.potential().psi, self.coordinates, self.potential().eta, self.region)
        roots = list(system.solution(self._clamped_means(q)).values())
        return self._of_target(_PROJECTION, roots, region, "implicit solution, by Newton's method")

    def _by_the_links(self, target: JointTable) -> list[Expr] | None:
        """If the links form no cycle, the projection is a product of the target's marginal laws."""
        groups = {i: {i} for i in range(1, self.visible + 1)}
        for i, j in self.links:
            if j in groups[i]:
                return None
            groups |= dict.fromkeys(joined := groups[i] | groups[j], joined)
        pairs = {(i, j): target.marginal(i - 1, j - 1)._natural() for i, j in self.links}
        thresholds = []
        for i in groups:
            own = [theta[1, 0] if i == link[0] else theta[0, 1] for link, theta in pairs.items() if i in link]
            thresholds.append((len(own) - 1) * target.marginal(i - 1)._natural()[1] - sympy.Add(*own))
        return [finished(value, target._field) for value in (*(theta[1, 1] for theta in pairs.values()), *thresholds)]

    def em(self, target: Any, start: Any = None, steps: int = 1000, tolerance: float = 1e-12) -> Learning:
        """Alternate e- and m-projections, until a step lowers KL(target‖machine) by less than the tolerance.

        `start` is a list or a dict of the parameters. By default it is random and seeded, as zero weights stay zero.
        """
        return self._learner(self._target(target)[0]).em(start, steps, tolerance)


class _LogPartition(Potential):
    """Its metric and skewness are the machine's sums; one fraction for an entry would have about 4^units terms."""

    _machine: BoltzmannMachine

    def __init__(self, machine: BoltzmannMachine) -> None:
        plain = Potential.known_convex(sympy.log(machine._partition), machine.coordinates, machine.region, machine.name)
        vars(self).update(vars(plain), _machine=machine)

    def metric(self) -> Formula:
        """g_ij."""
        return self._machine.metric()

    def skewness(self) -> Formula:
        """T_ijk."""
        return self._machine.skewness()


def _states_of(units: tuple[Symbol, ...]) -> list[dict[Symbol, Expr]]:
    return [dict(zip(units, state, strict=True)) for state in product((S.Zero, S.One), repeat=len(units))]


def _state_names(size: int) -> tuple[Symbol, ...]:
    return tuple(Symbol(f"{n:0{size}b}") for n in range(2**size))


def _size(visible: Any, hidden: Any) -> int:
    whole = isinstance(visible, Integral) and isinstance(hidden, Integral)
    if not whole or visible < 1 or hidden < 0 or visible + hidden > _MOST_UNITS:
        raise InputError(f"a Boltzmann machine has at least one visible unit, and at most {_MOST_UNITS} units in all")
    return int(visible + hidden)


def _links(given: Any, size: int) -> tuple[tuple[int, int], ...]:
    every = tuple(combinations(range(1, size + 1), 2))
    try:
        chosen = set(every if given is None else (tuple(sorted(link)) for link in given))
    except TypeError:
        chosen = {()}
    if not chosen <= {*every}:
        raise InputError(f"the links are pairs of different units, from 1 to {size}")
    return tuple(link for link in every if link in chosen)
