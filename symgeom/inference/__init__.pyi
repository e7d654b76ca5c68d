from .bayes.posteriors import Posterior as Posterior, posterior as posterior
from .bayes.priors import (
    Prior as Prior,
    jeffreys_prior as jeffreys_prior,
    parallel_prior as parallel_prior,
    prior as prior,
)
from .bayes.projection import (
    projected_bayes_estimator as projected_bayes_estimator,
    projected_bayes_shift as projected_bayes_shift,
)
from .bias import (
    bias_corrected as bias_corrected,
    firth_adjustment as firth_adjustment,
    firth_score as firth_score,
    mle_bias as mle_bias,
)
from .bounds import (
    alpha_expectation as alpha_expectation,
    attains_bound as attains_bound,
    cramer_rao_bound as cramer_rao_bound,
    efficient_estimator as efficient_estimator,
    efficient_information as efficient_information,
    efficient_score as efficient_score,
    locally_unbiased_estimator as locally_unbiased_estimator,
    variance as variance,
    variance_bound as variance_bound,
)
from .curvature import (
    efron_curvature_squared as efron_curvature_squared,
    embedding_curvature as embedding_curvature,
    embedding_curvature_squared as embedding_curvature_squared,
    local_exponential_family as local_exponential_family,
    osculating_family as osculating_family,
)
from .efficiency import (
    ancillary_statistic as ancillary_statistic,
    conditional_covariance as conditional_covariance,
    information_loss as information_loss,
    second_order_mse as second_order_mse,
)
from .estimating_functions import EstimatingFunction as EstimatingFunction
from .estimators import Estimator as Estimator
from .fibres import conditional_density as conditional_density, information_score as information_score
from .fitting.estimate import Fit as Fit, fit as fit
from .hypotheses import (
    likelihood_ratio_statistic as likelihood_ratio_statistic,
    score_statistic as score_statistic,
    wald_statistic as wald_statistic,
)
from .likelihood import likelihood_equations as likelihood_equations, mle as mle
from .multiterminal import (
    JointTable as JointTable,
    ZeroRateEstimation as ZeroRateEstimation,
    ZeroRateTest as ZeroRateTest,
    markov_family as markov_family,
    table_family as table_family,
)
from .orthogonal import orthogonal_parameters as orthogonal_parameters
from .power import (
    deficiency as deficiency,
    first_order_power as first_order_power,
    minimax_k as minimax_k,
    most_powerful_k as most_powerful_k,
    statistic_deficiency as statistic_deficiency,
)
from .samples import hypothesis_tests as hypothesis_tests, observed_point as observed_point
from .tangents import (
    e_representation as e_representation,
    e_transport as e_transport,
    m_representation as m_representation,
    m_transport as m_transport,
    representation as representation,
)
