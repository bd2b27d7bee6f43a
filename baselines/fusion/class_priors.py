"""Class priors for the test set, through which rare classes can be given more weight.

A test set need not follow the training distribution: that of 2009 has many more images of rare
classes. If p are an image's probabilities under the training priors s, then under other priors q
they are proportional to p q / s, and the sum of those is the image's likelihood. It needs no label.
"""

import numpy as np

from irmaboard.evaluation.array_types import FloatArray

_CANDIDATE_BALANCES = np.arange(11) / 10
#: The gain in log-likelihood that is required to depart from the training priors.
_MIN_LOG_LIKELIHOOD_GAIN = 2.0


def interpolate_priors(class_counts: FloatArray, balance: float) -> FloatArray:
    """Interpolate geometrically between the empirical priors and uniform ones.

    `balance` is 0 for the priors of `class_counts`, and 1 for uniform priors.
    """
    weights: FloatArray = class_counts ** (1 - balance)
    return weights / float(weights.sum())


def compute_log_likelihoods(probabilities: FloatArray, class_counts: FloatArray) -> FloatArray:
    """Return the log-likelihood of a block of images under each candidate balance.

    `probabilities` has shape (images, classes). The results of several blocks add up.
    """
    factors = np.array(
        [
            interpolate_priors(class_counts, balance) / interpolate_priors(class_counts, 0)
            for balance in _CANDIDATE_BALANCES
        ]
    )
    log_likelihoods: FloatArray = np.log(probabilities @ factors.T).sum(axis=0)
    return log_likelihoods


def select_balance(log_likelihoods: FloatArray) -> float:
    """Return the most likely balance, given the sum of `compute_log_likelihoods` over all images.

    One parameter serves all classes. A separate prior for each gained little in validation, and let
    a rare class absorb the outliers.
    """
    is_significant = log_likelihoods.max() > log_likelihoods[0] + _MIN_LOG_LIKELIHOOD_GAIN
    return float(_CANDIDATE_BALANCES[log_likelihoods.argmax()]) if is_significant else 0.0
