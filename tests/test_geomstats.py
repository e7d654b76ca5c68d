from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symgeom as sg

Space = pytest.importorskip("symgeom.geomstats", exc_type=sg.MissingExtraError).Space
NORMAL = Space(sg.families.Normal())


def test_frechet_mean():
    """Poisson laws lie on a line, at 2√λ."""
    rates = np.array([[1.0], [4], [16], [25]])
    mean = import_module("geomstats.learning.frechet_mean").FrechetMean(Space(sg.families.Poisson())).fit(rates)
    assert_allclose(mean.estimate_, [9], rtol=1e-6)


def test_k_means():
    """Narrow laws are far apart, and wide ones close, which Euclidean clustering would not see."""
    points = np.array([[0, 0.1], [0.05, 0.1], [1, 0.1], [1.05, 0.1], [-3, 10], [3, 10]])
    k_means = import_module("geomstats.learning.kmeans").RiemannianKMeans(NORMAL, 3, init=points[::2].copy())
    assert k_means.fit(points).labels_.tolist() == [0, 0, 1, 1, 2, 2]
    assert_allclose(k_means.cluster_centers_[2], [0, 104.5**0.5], atol=1e-4)


def test_the_metric_agrees_with_the_closed_forms_of_geomstats():
    ours, theirs = NORMAL.metric, import_module("geomstats.information_geometry.normal").NormalDistributions(1).metric
    (p, q, v), t = np.random.default_rng(0).uniform(0.5, 2, (3, 4, 2)), np.array([0, 0.4, 1.2])
    for method, arguments in {"dist": (p, q), "log": (q, p), "exp": (v, p), "inner_product": (v, q, p)}.items():
        assert_allclose(getattr(ours, method)(*arguments), getattr(theirs, method)(*arguments), rtol=1e-7)
    assert_allclose(ours.geodesic(p[0], q[0])(t), theirs.exp(t[:, None] * theirs.log(q[0], p[0]), p[0]), rtol=1e-7)
    assert_allclose(ours.sectional_curvature(v, q, p), -0.5)
    assert_allclose(ours.parallel_transport(v, p, direction=v), -theirs.log(p, theirs.exp(v, p)), rtol=1e-6)
    assert_allclose(ours.christoffels(p), type(ours).__base__.christoffels(ours, p), atol=1e-12)


def test_membership():
    simplex = Space(sg.families.Categorical(2))
    assert simplex.belongs([[0.2, 0.3], [0.6, 0.6], [0, 0.5]]).tolist() == [True, False, False]
    assert not simplex.belongs([0.1, 0.1, 0.1])
    points = simplex.random_point(5)
    assert points.shape == (5, 2) and (points > 0).all() and (points.sum(-1) < 1).all()
