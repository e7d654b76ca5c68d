"""Helpers that find eigenvalues as the code runs."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import sympy
from sympy import Expr, Lambda, Symbol, Tuple
from sympy.utilities.iterables import multiset_partitions

from symgeom.algebra.domains import Region
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.spectral import LogTrace, PolynomialRoot
from symgeom.algebra.spectral.differences import divided, eigenvalues_for, grouped, owners, with_variables
from symgeom.algebra.spectral.matrices import size_of
from symgeom.codegen.functions import branches
from symgeom.codegen.lowering import lower
from symgeom.codegen.numpy_target import inner_function
from symgeom.codegen.opaque import Helper, after_their_arguments
from symgeom.codegen.rendering import render

_TEMPLATE = "spectral.py.jinja"
_RUNTIME = ("eigenvalues",)


def sum_helpers(nodes: Sequence[Expr], quantity: Quantity) -> list[Helper]:
    """One for all the sums of a function over the same eigenvalues."""
    groups: dict[tuple[Lambda, Tuple, Tuple], list[Expr]] = {}
    found = []
    for node in nodes:
        function, vertices, _, orders = node.args
        if isinstance(node, LogTrace):
            found.append(Helper((node,), vertices[0].args, _plain_source("log_trace"), _RUNTIME))
        else:
            groups.setdefault((function, vertices, orders), []).append(node)
    for (function, vertices, _), group in groups.items():
        matrices = list(dict.fromkeys([*vertices, *(edge for node in group for edge in node.args[2])]))
        parameters = sorted(function.free_symbols, key=str)
        arguments = (*parameters, *(entry for matrix in matrices for entry in matrix))
        found.append(Helper(tuple(group), arguments, partial(_source, group, matrices, parameters), _RUNTIME))
    return after_their_arguments(found, quantity)


def polynomial_helpers(nodes: Sequence[Expr], quantity: Quantity) -> list[Helper]:
    """One for all the roots of a polynomial."""
    found = [
        Helper(
            tuple(PolynomialRoot(k + 1, *coefficients) for k in range(len(coefficients))),
            coefficients,
            _plain_source("roots"),
            _RUNTIME,
        )
        for coefficients in dict.fromkeys(node.args[1:] for node in nodes)
    ]
    return after_their_arguments(found, quantity)


def _plain_source(macro: str) -> Callable[[str], str]:
    return lambda name: render(_TEMPLATE, macro, name=name)


def _source(group: Sequence[Expr], matrices: list[Tuple], parameters: Sequence[Symbol], name: str) -> str:
    function, vertices, _, orders = group[0].args
    x = eigenvalues_for(function, orders)
    apart = Lambda(x, divided(function, grouped(x, orders)))
    value = branches(*_where_variables_meet(function, orders, apart), (apart.expr, sympy.true))
    arguments, region = (*apart.variables, *parameters), with_variables(Region(), apart)
    weight = Quantity.written(Notation("weight", "Weight", "f"), value, arguments, region)
    evaluator, kernels, definition = inner_function(lower(weight), f"{name.lstrip('_')}_weight")
    return render(
        _TEMPLATE,
        "sums",
        name=name,
        weight=evaluator,
        kernels=kernels,
        definition=definition,
        size=size_of(vertices[0]),
        vertices=[(matrices.index(vertices[n]), bool(function.variables[n].is_positive)) for n in owners(orders)],
        chains=[list(map(matrices.index, node.args[2])) for node in group],
        count=len(parameters),
    )


def _where_variables_meet(function: Lambda, orders: Tuple, apart: Lambda) -> Iterator[tuple[Expr, sympy.And]]:
    """The limits that every sum needs, with the most equal variables first: taking them numerically is slow."""
    x = apart.variables
    for groups in sorted(multiset_partitions(len(x)), key=len):
        met = [next(x[group[0]] for group in groups if k in group) for k in range(len(x))]
        if apart(*met).has(sympy.nan, sympy.zoo):
            yield divided(function, grouped(met, orders)), sympy.And(*map(sympy.Eq, x, met))
