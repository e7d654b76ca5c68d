"""From SymPy trees to the programs that quadrature runs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sympy import Expr, Function, Pow, S, Symbol, log, ordered

from symgeom.algebra.domains import Domain, Integers, Points, extent
from symgeom.algebra.integrals import landmarks
from symgeom.algebra.integrals.anchored_steps import AnchoredLowering
from symgeom.algebra.integrals.programs import Program
from symgeom.algebra.integrals.scaled_steps import Scaled
from symgeom.algebra.kinks import singular
from symgeom.numerics.quadrature import Axis, Integrand


class Plan(NamedTuple):
    integrand: Integrand  # each of its functions is a Program
    parameters: tuple[Expr, ...]  # what they take first: symbols, and calls that are free of the variables


def plan(weight: Expr, factors: Sequence[Expr], support: Mapping[Symbol, Domain], *, scipy_is_cheap: bool) -> Plan:
    """The integrals of the weight, and then of each factor times the weight.

    Unless SciPy is cheap, a special function of the parameters alone is left to the caller, which saves the import.
    Raises NotImplementedError if a function of a variable has no form for arrays.
    """
    lowering = AnchoredLowering([weight, *factors], support, scipy_is_cheap)
    cuts = landmarks.cuts(weight, factors, support)
    ends = []
    for variable, domain in support.items():
        exprs = extent(domain)
        exprs += () if isinstance(domain, Points) else tuple(cut for cut in cuts[variable] if cut not in exprs)
        ends.append([lowering.value(S(expr)) for expr in exprs])
    sign, log_weight = lowering.weight(weight)
    if not factors:  # no known mass will reveal how a huge constant factor was rounded
        constants = [c for node in lowering.nodes if node.is_Mul for c in node.args if lowering.last(c) < 0]
        log_weight = lowering.own("unless_huge", log_weight, sum((abs(lowering.logarithm(c)) for c in constants), 0.0))
    outputs = [log_weight, sign, *(part for factor in factors for part in _guarded(factor, lowering))]
    guides = [lowering.logarithm(part) for part in landmarks.components(weight, list(support))]
    guides += [log_weight + lowering.logarithm(part) for part in landmarks.bumps(weight, factors, list(support))]
    guides = list(dict.fromkeys(guides))
    kinks = landmarks.unsolved_kinks([weight, *factors], *support) if len(support) == 1 else []
    signs = [lowering.scaled(kink)[0] for kink in kinks]

    inputs = list(lowering.parameters.values())
    axes = []
    for (variable, domain), steps in zip(support.items(), ends, strict=True):
        kind = "points" if isinstance(domain, Points) else "integers" if isinstance(domain, Integers) else "interval"
        axes.append(Axis(kind, Program(inputs, steps)))
        inputs = [*inputs, *lowering.positions[variable]]
    integrand = Integrand(
        tuple(axes),
        Program(inputs, [log_weight, *guides]),
        Program(inputs, outputs),
        len(factors) + 1,
        len(guides),
        Program(inputs, signs) if signs else None,
    )
    return Plan(integrand, tuple(lowering.parameters))


def _guarded(factor: Expr, lowering: AnchoredLowering) -> Scaled:
    """NaN where it divides by a constant that cancels, as the mass of a far tail does, or takes its logarithm.

    In the weight such a constant does no harm, since the integrals are divided by the mass that is found.
    """
    m, e = lowering.scaled(factor)
    bases = landmarks.vanishing_factors(singular(factor.atoms(log, Pow)))
    for total in ordered({base for base in bases if base.is_Add and lowering.last(base) < 0 and base.has(Function)}):
        magnitude = sum((abs(lowering.value(term)) for term in total.args), 0.0)
        m = m * lowering.own("unless_rounded", lowering.value(total), magnitude)
    return m, e
