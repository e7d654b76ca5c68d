"""Each law of the catalogue from SciPy: directly, or by its definition in terms of laws that SciPy has.

A reference takes the parameters, then the constants, in the declared order, and returns the density as a function.
"""

from functools import partial

import numpy as np
from numpy import exp, log, pi, sqrt
from scipy import integrate, special, stats
from scipy.special import expit, logit

_NATIVE = {
    "asymmetric_laplace": lambda mu, b, kappa: stats.laplace_asymmetric(kappa, mu, b),
    "bernoulli": stats.bernoulli,
    "bernoulli:logit": lambda t: stats.bernoulli(expit(t)),
    "bernoulli:probit": lambda t: stats.bernoulli(special.ndtr(t)),
    "beta": stats.beta,
    "beta:mean": lambda mu, nu: stats.beta(mu * nu, nu - mu * nu),
    "beta_binomial": lambda a, b, n: stats.betabinom(n, a, b),
    "beta_prime": stats.betaprime,
    "binomial": lambda p, n: stats.binom(n, p),
    "binomial:logit": lambda t, n: stats.binom(n, expit(t)),
    "birnbaum_saunders": lambda a, s: stats.fatiguelife(a, scale=s),
    "burr_xii": lambda c, k, s: stats.burr12(c, k, scale=s),
    "cauchy": stats.cauchy,
    "chi": stats.chi,
    "chi_squared": stats.chi2,
    "dagum": lambda a, p, s: stats.burr(a, p, scale=s),
    "discrete_laplace": lambda q: stats.dlaplace(-log(q)),
    "erlang": lambda b, k: stats.erlang(k, scale=1 / b),
    "ex_gaussian": lambda mu, sigma, b: stats.exponnorm(1 / (sigma * b), mu, sigma),
    "exponential": lambda rate: stats.expon(scale=1 / rate),
    "exponential:scale": lambda s: stats.expon(scale=s),
    "exponentiated_exponential": lambda a, b: stats.exponweib(a, 1, scale=1 / b),
    "fisher_snedecor": stats.f,
    "folded_normal": lambda mu, sigma: stats.foldnorm(mu / sigma, scale=sigma),
    "frechet": lambda k, s: stats.invweibull(k, scale=s),
    "gamma": lambda a, b: stats.gamma(a, scale=1 / b),
    "gamma:scale": lambda a, s: stats.gamma(a, scale=s),
    "gamma:mean": lambda a, mu: stats.gamma(a, scale=mu / a),
    "gamma:natural": lambda t1, t2: stats.gamma(t1 + 1, scale=-1 / t2),
    "generalized_extreme_value": lambda mu, sigma, xi: stats.genextreme(-xi, mu, sigma),
    "generalized_gamma": lambda a, k, s: stats.gengamma(a, k, scale=s),
    "generalized_inverse_gaussian": lambda p, a, b: stats.geninvgauss(p, sqrt(a * b), scale=sqrt(b / a)),
    "generalized_inverse_gaussian:known_order": lambda a, b, p: stats.geninvgauss(p, sqrt(a * b), scale=sqrt(b / a)),
    "generalized_logistic": lambda mu, s, a: stats.genlogistic(a, mu, s),
    "generalized_normal": lambda mu, s, b: stats.gennorm(b, mu, s),
    "generalized_pareto": lambda sigma, xi: stats.genpareto(xi, scale=sigma),
    "geometric": lambda p: stats.geom(p, loc=-1),
    "geometric:trials": stats.geom,
    "geometric:mean": lambda mu: stats.geom(1 / (1 + mu), loc=-1),
    "geometric:logit": lambda t: stats.geom(expit(t), loc=-1),
    "gompertz": lambda a, b: stats.gompertz(a, scale=1 / b),
    "gumbel": stats.gumbel_r,
    "gumbel_min": stats.gumbel_l,
    "half_cauchy": lambda s: stats.halfcauchy(scale=s),
    "half_logistic": lambda s: stats.halflogistic(scale=s),
    "half_normal": lambda s: stats.halfnorm(scale=s),
    "hyperbolic": lambda a, b: stats.genhyperbolic(1, a, b),
    "hyperbolic_secant": stats.hypsecant,
    "inverse_gamma": lambda a, b: stats.invgamma(a, scale=b),
    "inverse_gaussian": lambda mu, shape: stats.invgauss(mu / shape, scale=shape),
    "inverse_gaussian:drift": lambda v, a: stats.invgauss(1 / (a * v), scale=a**2),
    "johnson_su": stats.johnsonsu,
    "laplace": stats.laplace,
    "levy": lambda s: stats.levy(scale=s),
    "lkj": lambda eta: stats.rdist(2 * eta),
    "log_gamma": lambda mu, s, a: stats.loggamma(a, mu, s),
    "log_laplace": lambda mu, b: stats.loglaplace(1 / b, scale=exp(mu)),
    "log_logistic": lambda k, s: stats.fisk(k, scale=s),
    "log_normal": lambda mu, sigma: stats.lognorm(sigma, scale=exp(mu)),
    "log_normal:median": lambda m, sigma: stats.lognorm(sigma, scale=m),
    "logarithmic": stats.logser,
    "logistic": stats.logistic,
    "logit_normal": lambda mu, sigma: stats.johnsonsb(-mu / sigma, 1 / sigma),
    "lomax": lambda a, s: stats.lomax(a, scale=s),
    "maxwell": lambda s: stats.maxwell(scale=s),
    "moyal": stats.moyal,
    "nakagami": lambda m, omega: stats.nakagami(m, scale=sqrt(omega)),
    "negative_binomial": lambda p, r: stats.nbinom(r, p),
    "negative_binomial:mean": lambda mu, r: stats.nbinom(r, r / (r + mu)),
    "negative_binomial:logit": lambda t, r: stats.nbinom(r, expit(t)),
    "negative_binomial:size": stats.nbinom,
    "negative_binomial:mean_size": lambda mu, r: stats.nbinom(r, r / (r + mu)),
    "noncentral_chi_squared": lambda noncentrality, nu: stats.ncx2(nu, noncentrality),
    "normal": stats.norm,
    "normal:variance": lambda mu, v: stats.norm(mu, sqrt(v)),
    "normal:precision": lambda mu, tau: stats.norm(mu, tau**-0.5),
    "normal:log_scale": lambda mu, t: stats.norm(mu, exp(t)),
    "normal:natural": lambda t1, t2: stats.norm(-t1 / (2 * t2), (-2 * t2) ** -0.5),
    "normal:moments": lambda m1, m2: stats.norm(m1, sqrt(m2 - m1**2)),
    "normal_inverse_gaussian": stats.norminvgauss,
    "pareto": lambda a, m: stats.pareto(a, scale=m),
    "poisson": stats.poisson,
    "poisson:natural": lambda t: stats.poisson(exp(t)),
    "power": stats.powerlaw,
    "rayleigh": lambda s: stats.rayleigh(scale=s),
    "rice": lambda nu, sigma: stats.rice(nu / sigma, scale=sigma),
    "scaled_inverse_chi_squared": lambda nu, v: stats.invgamma(nu / 2, scale=nu * v / 2),
    "shifted_gamma": lambda a, b, mu: stats.gamma(a, mu, 1 / b),
    "shifted_log_normal": lambda m, sigma, mu: stats.lognorm(sigma, mu, exp(m)),
    "shifted_weibull": lambda k, s, mu: stats.weibull_min(k, mu, s),
    "skellam": stats.skellam,
    "skew_normal": lambda mu, s, a: stats.skewnorm(a, mu, s),
    "student_t": stats.t,
    "student_t:location_scale": lambda mu, s, nu: stats.t(nu, mu, s),
    "student_t:df": stats.t,
    "truncated_exponential": lambda rate, c: stats.truncexpon(rate * c, scale=1 / rate),
    "truncated_normal": lambda mu, sigma: stats.truncnorm(-mu / sigma, np.inf, mu, sigma),
    "uniform": lambda a, b: stats.uniform(a, b - a),
    "von_mises": lambda mu, kappa: stats.vonmises(kappa, mu),
    "von_mises:natural": lambda a, b: stats.vonmises(np.hypot(a, b), np.arctan2(b, a)),
    "weibull": lambda k, s: stats.weibull_min(k, scale=s),
    "weibull:rate": lambda k, b: stats.weibull_min(k, scale=1 / b),
    "weibull:hazard": lambda k, b: stats.weibull_min(k, scale=b ** (-1 / k)),
    "yule_simon": stats.yulesimon,
    "zeta": stats.zipf,
}


def _mass(integrand, lower, upper):
    return integrate.quad(integrand, lower, upper, epsabs=0, epsrel=1e-11)[0]


def _lindley(theta, x):
    return (theta * stats.gamma.pdf(x, 1, scale=1 / theta) + stats.gamma.pdf(x, 2, scale=1 / theta)) / (1 + theta)


def _tilted_uniform(t, x):
    return exp(t * x) / _mass(lambda u: exp(t * u), 0, 1)


def _relaxed_bernoulli(t, tau, x):
    return stats.logistic.pdf(logit(x), t / tau, 1 / tau) / (x * (1 - x))


def _relaxed_categorical(a, b, tau, x, y):
    """The softmax of three Gumbel variables, whose common level is integrated out."""
    shares = np.array([x, y, 1 - x - y])
    scores = tau * log(shares) - log([a, b, 1])
    return _mass(lambda level: stats.gumbel_r.pdf(scores + level).prod(), -30, 60) * tau**2 / shares.prod()


def _freund(a1, a2, b1, b2, x, y):
    first, second = (a1, b2) if x < y else (a2, b1)
    return first * stats.expon.sf(min(x, y), scale=1 / (a1 + a2)) * stats.expon.pdf(abs(x - y), scale=1 / second)


def _on_sphere(colatitude, longitude):
    return [np.sin(colatitude) * np.cos(longitude), np.sin(colatitude) * np.sin(longitude), np.cos(colatitude)]


def _of_matrix(law):
    return lambda nu, a, b, c, x, y, z: law.pdf([[x, z], [z, y]], nu, np.array([[a, b], [b, c]]))


_normal = stats.multivariate_normal.pdf

# These take the variables too, last.
_DEFINED = {
    "bivariate_normal": lambda m1, m2, a, b, r, *x: _normal(x, [m1, m2], [[a * a, r * a * b], [r * a * b, b * b]]),
    "bivariate_normal:correlation": lambda r, *x: _normal(x, cov=[[1, r], [r, 1]]),
    "borel": lambda mu, x: stats.poisson.pmf(x - 1, mu * x) / x,
    "cardioid": lambda mu, r, x: 2 * r * stats.cosine.pdf((x - mu + pi) % (2 * pi) - pi) + (1 - 2 * r) / (2 * pi),
    "continuous_bernoulli": lambda p, x: _tilted_uniform(logit(p), x),
    "continuous_bernoulli:logit": _tilted_uniform,
    "freund": _freund,
    "generalized_beta_prime": lambda a, b, k, s, x: stats.betaprime.pdf((x / s) ** k, a, b) * k * (x / s) ** k / x,
    "generalized_poisson": lambda theta, c, x: stats.poisson.pmf(x, theta + c * x) * theta / (theta + c * x),
    "good": lambda q, s, x: q**x * x**-s / sum(q**j * j**-s for j in range(1, 2000)),
    "half_student_t": lambda nu, s, x: 2 * stats.t.pdf(x, nu, scale=s),
    "inverse_wishart": _of_matrix(stats.invwishart),
    "kumaraswamy": lambda a, b, x: stats.beta.pdf(x**a, 1, b) * a * x ** (a - 1),
    "lindley": _lindley,
    "logistic_beta": lambda a, b, x: stats.beta.pdf(expit(x), a, b) * expit(x) * expit(-x),
    "low_rank_normal": lambda m1, m2, a, b, v, *x: _normal(x, [m1, m2], np.outer([a, b], [a, b]) + v * np.eye(2)),
    "mckay_gamma": lambda a, c, b, x, y: stats.gamma.pdf([x, y - x], [a, c], scale=1 / b).prod(),
    "normal_gamma": lambda mu, k, a, b, x, y: stats.gamma.pdf(y, a, 0, 1 / b) * stats.norm.pdf(x, mu, (k * y) ** -0.5),
    "normal_inverse_gamma": lambda mu, k, a, b, x, y: stats.normal_inverse_gamma.pdf(x, y, mu, k, a, b),
    "normal_mixture": lambda w, m1, m2, x: np.dot([w, 1 - w], stats.norm.pdf(x, [m1, m2])),
    "poisson_lindley": lambda theta, x: _mass(lambda m: stats.poisson.pmf(x, m) * _lindley(theta, m), 0, 100),
    "relaxed_bernoulli": lambda p, tau, x: _relaxed_bernoulli(logit(p), tau, x),
    "relaxed_bernoulli:logit": _relaxed_bernoulli,
    "relaxed_categorical": _relaxed_categorical,
    "split_normal": lambda mu, a, b, x: stats.halfnorm.pdf(abs(x - mu) / (a if x < mu else b)) / (a + b),
    "topp_leone": lambda a, x: stats.powerlaw.pdf(x * (2 - x), a) * 2 * (1 - x),
    "unit_gamma": lambda a, b, x: stats.gamma.pdf(-log(x), a, scale=1 / b) / x,
    "von_mises_fisher": lambda m, n, k, x, y: (
        stats.vonmises_fisher.pdf(_on_sphere(x, y), _on_sphere(m, n), k) * np.sin(x)
    ),
    "wishart": _of_matrix(stats.wishart),
    "wrapped_cauchy": lambda mu, r, x: stats.wrapcauchy.pdf((x - mu) % (2 * pi), r),
    "zero_inflated_poisson": lambda mean, w, x: w * (x == 0) + (1 - w) * stats.poisson.pmf(x, mean),
    "zero_truncated_poisson": lambda mean, x: stats.poisson.pmf(x, mean) / stats.poisson.sf(0, mean),
}


def _density(law):
    return getattr(law, "pmf", None) or law.pdf


def reference(key, parameters):
    return partial(_DEFINED[key], *parameters) if key in _DEFINED else _density(_NATIVE[key](*parameters))


def _symmetric(upper, k):
    matrix = np.zeros((k, k))
    matrix[np.triu_indices(k)] = upper
    return matrix + np.triu(matrix, 1).T


def _completed(parts, total=1):
    return [total - sum(parts), *parts]


def _negative_multinomial(n, t, x):
    """The total is negative binomial, and is shared out multinomially."""
    p, r = np.array(t[:n]), t[n]
    return stats.nbinom.pmf(sum(x), r, 1 - p.sum()) * stats.multinomial.pmf(x, sum(x), p / p.sum())


# These take the size, the parameters with the constants, and the variables.
SIZED = {
    "categorical": lambda n, p, x: _completed(p)[x[0]],
    "categorical:logits": lambda n, t, x: special.softmax([0, *t])[x[0]],
    "centered_normal": lambda k, t, x: _normal(x, cov=_symmetric(t, k)),
    "centered_normal:precision": lambda k, t, x: _normal(x, cov=np.linalg.inv(_symmetric(t, k))),
    "diagonal_normal": lambda k, t, x: stats.norm.pdf(x, t[:k], t[k:]).prod(),
    "diagonal_normal:variance": lambda k, t, x: stats.norm.pdf(x, t[:k], sqrt(t[k:])).prod(),
    "dirichlet": lambda n, a, x: stats.dirichlet.pdf([*x, 1 - sum(x)], a),
    "isotropic_normal": lambda k, t, x: stats.norm.pdf(x, t[:k], t[k]).prod(),
    "multinomial": lambda n, t, x: stats.multinomial.pmf(_completed(x, t[n]), t[n], _completed(t[:n])),
    "multinomial:logits": lambda n, t, x: stats.multinomial.pmf(
        _completed(x, t[n]), t[n], special.softmax([0, *t[:n]])
    ),
    "multivariate_normal": lambda k, t, x: _normal(x, t[:k], _symmetric(t[k:], k)),
    "multivariate_normal:precision": lambda k, t, x: _normal(x, t[:k], np.linalg.inv(_symmetric(t[k:], k))),
    "negative_multinomial": _negative_multinomial,
}
