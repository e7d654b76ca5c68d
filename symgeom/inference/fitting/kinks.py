"""A parameter that moves a kink, as Laplace's location does: the likelihood bends at each observation."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from symgeom.expectation.law import Law
from symgeom.expectation.pieces import switches, trigger_of
from symgeom.inference.fitting.ascent import Climb, climb, highest
from symgeom.inference.fitting.domain import last_digit
from symgeom.inference.fitting.edges import face_at, on_an_edge
from symgeom.inference.fitting.kernels import Kernel, kernel
from symgeom.inference.fitting.likelihood import Likelihood
from symgeom.numerics.double import Array

_REACH = 8  # places of a grid on either side of its centre
_MANY = 20_000  # bends, beyond which passes over the data are dear
_ALL = 200  # bends, up to which each is tried


class Kink(NamedTuple):
    parameter: int
    place: Kernel  # of the variables and the constants: the value of the parameter that puts the kink there


def kinks(law: Law) -> Iterator[Kink]:
    """Those that one parameter alone moves."""
    arguments = (*law.variables, *law.constants)
    for switch in dict.fromkeys(s for x in law.variables for s in switches(law.density, x)):
        for prime, _ in law.whole(trigger_of(switch, law.whole)).factors()[1]:
            atoms = prime.atoms_with(*law.parameters)
            alone = len(atoms) == 1 and atoms[0].is_Symbol and prime.atoms_with(*law.variables)
            if alone and len(line := prime.coefficients(atoms[0])) == 2:
                place = kernel(arguments, [(-line[0] / line[1]).expr], law.region)
                yield Kink(law.parameters.index(atoms[0]), place)


def over_kinks(likelihood: Likelihood, summary: Likelihood, start: Array, moving: list[Kink]) -> Climb:
    """Each such parameter in turn, with the smooth ones at their best."""
    movers = sorted({kink.parameter for kink in moving})
    everything = np.arange(len(start))
    smooth = np.setdiff1d(everything, movers)
    found = Climb([start], -np.inf)
    for _ in range(20 if len(movers) > 1 else 1):
        last = found.value
        for n in movers:
            own = [kink for kink in moving if kink.parameter == n]
            if summary is likelihood:
                found = _Profile(likelihood, own, smooth, found.point).best()
                continue
            rough = _Profile(summary, own, smooth, found.point).roughly()
            jets = summary.jet(rough, everything)
            if jets and jets[0].information[n, n] > 0:  # then the kinks may be too gentle to matter
                top = climb(summary, rough, everything, 12)
                if top.is_maximum and (top := climb(likelihood, top.point, everything, 8)).is_maximum:
                    return top
            found = _Profile(likelihood, own, smooth, rough).best()
        if found.value <= last + 1e-13:
            break
    return found


class _Profile:
    """The likelihood as a function of one parameter, with the free ones at their best."""

    def __init__(self, likelihood: Likelihood, own: list[Kink], free: Array, start: Array) -> None:
        self._likelihood, self._n, self._free, self._start = likelihood, own[0].parameter, free, start
        self._information: Array | None = None
        self._held = np.setdiff1d(np.arange(len(start)), free).tolist()
        domain, self._record = likelihood.domain, -np.inf
        places = np.unique([kink.place(*likelihood.sample.columns, *domain.constants)[0] for kink in own])
        self._places = places[(domain.lower[self._n] < places) & (places < domain.upper[self._n])]

    def _at(self, value: float) -> Climb:
        offset = last_digit(value)
        if (found := self._climb(self._start, value)).value == -np.inf:  # as with 0 log 0
            found = self._climb(self._start, value + offset)
        if found.is_maximum and found.value > self._record + 1e-6:
            domain, beside = self._likelihood.domain, self._climb(found.point, value + 16 * offset)
            room = np.minimum(found.point - domain.lower, domain.upper - found.point)
            if (abs(beside.point - found.point) > 0.05 * room).any():  # a scale has shrunk to the rounding of the data
                return found._replace(is_maximum=False, is_level=False)
            self._record = found.value
        if found.is_maximum:
            self._start, self._information = found.point.copy(), found.information
        found.point[self._n] = value
        return found

    def _climb(self, start: Array, value: float) -> Climb:
        likelihood = self._likelihood
        point = likelihood.domain.entered(np.where(np.arange(len(start)) == self._n, value, start), self._free)
        return on_an_edge(likelihood, climb(likelihood, point, self._free, 40, before=self._information), self._held)

    def roughly(self) -> Array:
        """The best of a few points between the bends."""
        inner = (self._places[1:] + self._places[:-1])[len(self._places) // 5 :: 1 + len(self._places) // 7] / 2
        top = highest([Climb([self._start], -np.inf), *map(self._at, inner)])
        return top.point if top.is_maximum else self._start

    def best(self) -> Climb:
        """On ever finer grids of the bends, which follow the best so far; and then between the last of them."""
        count = len(self._places)
        if not count:
            return climb(self._likelihood, self._start, np.arange(len(self._start)))
        centre, stride, reach = count // 2, 1 + count // 200, _REACH
        if count <= _ALL:
            stride, reach = 1, count
        elif count <= _MANY:
            centre = int(np.searchsorted(self._places, self._start[self._n]))
        else:
            centre, stride, reach = self._level_rank(), 1, _REACH // 2
        tried: dict[int, Climb] = {}
        while True:
            offsets = (*range(reach + 1), *range(-1, -reach - 1, -1))
            ranks = dict.fromkeys(min(max(centre + stride * offset, 0), count - 1) for offset in offsets)
            tried |= {rank: self._at(self._places[rank]) for rank in ranks if rank not in tried}
            top = highest(list(tried.values()))
            before, centre = centre, next(rank for rank, found in tried.items() if found is top)
            if abs(centre - before) > stride * (reach // 2):
                stride *= 2 if abs(centre - before) == stride * reach else 1
            elif stride == 1:
                return self._beside(centre, top)
            else:
                stride = (stride + 3) // 4

    def _level_rank(self) -> int:
        """Where the slope changes sign, by secants: over many bends it is close to linear in their rank."""
        places = self._places
        rank = min(max(int(np.searchsorted(places, self._start[self._n])), 1), len(places) - 2)
        step, last = (1 if 2 * rank < len(places) else -1) * (len(places) // 50), np.nan
        for _ in range(8):
            slope = self._slope(self._at((places[rank] + places[rank + 1]) / 2).point)
            if not np.isnan(last):
                step = int(np.nan_to_num(np.clip(step * slope / (last - slope), -rank, len(places) - 2 - rank)))
            rank, last = rank + step, slope
            if abs(step) < 3:
                break
        return rank

    def _beside(self, rank: int, top: Climb) -> Climb:
        """The maximum may lie between two bends, or fill that interval: then its middle is taken."""
        if not top.is_maximum:
            return top
        here, self._start = self._places[rank], top.point.copy()
        for side in (-1, 1):
            is_last = not 0 <= rank + side < len(self._places)
            near, far = here, here + side * np.ptp(self._places) if is_last else self._places[rank + side]
            beside = top.point.copy()  # the free parameters are at their best, so they may stay
            beside[self._n] = near + side * max(1e-6 * abs(far - near), 4 * np.spacing(abs(near)), 1e-100)
            slope = side * self._slope(top.point, beside)
            if slope > 0 and is_last:  # beyond the last bend the likelihood is smooth
                inside = self._likelihood.domain.entered(beside, self._free)
                return climb(self._likelihood, inside, np.arange(len(beside)))
            if abs(slope) * np.ptp(self._places) < 1e-11 and not is_last:
                return highest([self._at((near + far) / 2), top])
            if slope > 0:
                for _ in range(30):
                    found = self._at(middle := (near + far) / 2)
                    near, far = (middle, far) if side * self._slope(found.point) > 0 else (near, middle)
                if self._likelihood.domain.walls and self._at(far).value == -np.inf:  # no free parameter gives way
                    return Climb([top.point, (last := self._at(near)).point], last.value, is_level=True)
                return highest([found, top])
        return top

    def _slope(self, point: Array, beside: Array | None = None) -> float:
        """Along any edges that the point is on."""
        likelihood = self._likelihood
        surface = likelihood if likelihood.domain.is_interior(point) else face_at(likelihood, point, self._held)
        jets = surface.jet(point if beside is None else beside, np.array([self._n]))
        return float(jets[0].gradient[0]) if jets else np.nan
