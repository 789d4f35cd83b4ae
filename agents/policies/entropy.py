"""The entropy over the classes that a belief is expected to have after an action (equations 8 and 9).

It is a Monte Carlo estimate. For a belief b, and the outcomes e of the action:

    expected entropy = sum over classes c of b(c) × the mean, over e drawn from b(e | c), of -log b(c | e)

where b(c | e) is what `Hypotheses.update` makes of e. The outcomes and their likelihoods do not depend on the belief,
so they are drawn and tabulated once, from each class before any push. Importance weights then turn them into draws
from b(e | c), which differs where the pushes so far have told of hidden values.

Between two close classes, -log b(c | e) is mostly noise, and the choice of action would follow that noise. So the two
leading classes count as one, and the entropy between them is added as its value now less a Kullback-Leibler divergence.
The expectation is the same, and the variance far smaller.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr

from ...envs import InputError
from ...envs.common.arrays import Array
from ...envs.common.compiled import compiled
from ..models.hypotheses import LEAST_LOG_LIKELIHOOD
from ..models.model import Model

SAMPLES = 100  # for each class and action, by default
LARGEST_TABLE = 3 * 10**8  # entries of four bytes, so 1.2 GB
NEGLIGIBLE = 1e-4  # a class is skipped below this share of the runner-up's probability
LEAST_PROBABILITY = 1e-12  # and below this in any case
# Together these keep every product and quotient within float32.
LEAST_JOINT = 1e-24
LOG_RATIO_LIMIT = 28.0
BATCH_ENTRIES = 2**16  # pairs × actions × samples at once, which stay in the processor's cache


class EntropyTable:
    """Draws `samples` outcomes for each class and action in one context, so that a decision needs no more of the model.

    Attributes:
        ratios: (classes, components, actions, samples). `ratios[c, k, a, s]` is p(e | k) / p(e | c), where e is
            sample s of class c under action a.
    """

    def __init__(self, model: Model, actions: Array, context: Array, samples: int, rng: np.random.Generator) -> None:
        self._hypotheses = model.hypotheses
        mixing = self._hypotheses.class_mixing
        require_table_fits(len(mixing), len(actions), samples, components=mixing.shape[1])
        self.ratios = np.empty((*mixing.shape, len(actions), samples), np.float32)
        for index, action in enumerate(actions):
            log_likelihoods = model.weigh(model.imagine(action, context, samples, rng))
            self.ratios[:, :, index] = _likelihood_ratios(log_likelihoods.reshape(len(mixing), samples, -1), mixing)

    def expected_entropy(self, weights: Array) -> Array:
        """In nats (episodes, actions), for the probabilities of the hypotheses (episodes, hypotheses)."""
        if len(weights) > 1 and (weights == weights[0]).all():  # as at the start, when no class can be skipped
            return self.expected_entropy(weights[:1]).repeat(len(weights), axis=0)
        hypotheses = self._hypotheses
        posterior = hypotheses.by_class(weights)
        leaders = posterior.argsort(axis=1)[:, -2:]
        is_leader = (leaders[..., None] == np.arange(posterior.shape[1])).any(axis=1)
        runner_up = np.take_along_axis(posterior, leaders[:, :1], axis=1)
        is_other = ~is_leader & (posterior > np.maximum(NEGLIGIBLE * runner_up, LEAST_PROBABILITY))
        of_all = hypotheses.by_component(weights)
        of_leaders = hypotheses.by_component(weights * is_leader[:, hypotheses.labels])

        expected = np.zeros((len(weights), self.ratios.shape[2]))
        for labels, rows, own in self._batches(is_leader, weights):
            surprisal = self._leader_surprisal(labels, own, of_leaders[rows] - own, of_all[rows] - of_leaders[rows])
            np.add.at(expected, rows, posterior[rows, labels, None] * surprisal)
        for labels, rows, own in self._batches(is_other, weights):
            surprisal = self._surprisal(labels, own, of_all[rows] - own)
            np.add.at(expected, rows, posterior[rows, labels, None] * surprisal)
        return expected

    def expected_surprisal(self, weights: Array, label: int) -> Array:
        """(episodes, actions): what `expected_entropy` would be to one who knew that this class is the true one."""
        rows = np.arange(len(weights))
        labels = np.full_like(rows, label)
        own = self._hypotheses.within_class(weights, rows, labels)
        return self._surprisal(labels, own, (self._hypotheses.by_component(weights) - own).clip(min=0))

    def outcomes(self, weights: Array, actions: Array, quantiles: Array) -> Array:
        """Draws from the table what each episode's belief expects of its action.

        Args:
            weights: (episodes, hypotheses): their probabilities.
            actions: (episodes,): indices.
            quantiles: (outcomes,), from 0 to 1.

        Returns:
            (episodes, outcomes, components): the outcomes' log likelihoods, each up to a constant.
        """
        classes, _, _, samples = self.ratios.shape
        rows = np.arange(len(weights))
        own = np.array([self._hypotheses.within_class(weights, rows, np.full_like(rows, c)) for c in range(classes)])
        importance = np.empty((len(weights), classes, samples))
        for action in np.unique(actions):
            takes_it = actions == action
            importance[takes_it] = (own[:, takes_it] @ self.ratios[:, :, action]).swapaxes(0, 1)
        cumulative = importance.reshape(len(weights), -1).cumsum(axis=1)
        drawn = np.array([np.searchsorted(sums, quantiles * sums[-1]) for sums in cumulative])
        return np.log(self.ratios[drawn // samples, :, actions[:, None], drawn % samples], dtype=float)

    def _batches(self, is_wanted: Array, weights: Array) -> Iterator[tuple[Array, Array, Array]]:
        """The pairs of a class and an episode in a mask (episodes, classes), with the class's weights by component."""
        all_labels, all_rows = np.nonzero(is_wanted.T)  # by class, whose part of the table then stays in the cache
        step = max(BATCH_ENTRIES // self.ratios[0, 0].size, 1)
        for start in range(0, len(all_rows), step):
            labels, rows = all_labels[start : start + step], all_rows[start : start + step]
            yield labels, rows, self._hypotheses.within_class(weights, rows, labels)

    def _surprisal(self, labels: Array, own: Array, rivals: Array) -> Array:
        """The mean of -log b(c | e) (pairs, actions), from the components' weights within class c and outside it."""
        for_own, for_rivals = self._joint(labels, own, rivals)
        return _weighted_mean(np.log(1 + for_rivals / for_own), for_own)

    def _leader_surprisal(self, labels: Array, own: Array, partner: Array, rivals: Array) -> Array:
        """The same for a leading class, whose `partner` is the other."""
        joint = self._joint(labels, own, partner, rivals)
        before = np.array([own.sum(axis=1), partner.sum(axis=1)]).clip(min=LEAST_JOINT)
        before /= before.sum(axis=0)
        # Compiled code has no vector logarithm, so NumPy takes it between two kernels.
        ratios = _leader_ratios(joint, before.astype(np.float32))
        return entr(before).sum(axis=0)[:, None] + _leader_means(joint, np.log(ratios, out=ratios))

    def _joint(self, labels: Array, *groups: Array) -> Array:
        """How likely each outcome of each class is together with each group of hypotheses, up to a common factor.

        Each group has its weights (pairs, components). Gives (groups, pairs, actions, samples).
        """
        classes, components, actions, samples = self.ratios.shape
        joint = _weighted_sums(np.array(groups, np.float32), labels, self.ratios.reshape(classes, components, -1))
        return joint.reshape(len(groups), len(labels), actions, samples)


@compiled(fastmath=True)
def _weighted_sums(weights: Array, labels: Array, ratios: Array) -> Array:
    """Each pair's weights times its class's ratios. Most weights soon become negligible, and are skipped."""
    groups, pairs, components = weights.shape
    sums = np.full((groups, pairs, ratios.shape[2]), LEAST_JOINT, np.float32)
    for pair in range(pairs):
        least = NEGLIGIBLE**2 * weights[0, pair].sum()
        for group in range(groups):
            total = sums[group, pair]
            for component in range(components):
                weight, values = weights[group, pair, component], ratios[labels[pair], component]
                if weight > least:
                    for i in range(len(values)):
                        total[i] += weight * values[i]
    return sums


@compiled(fastmath=True, error_model="numpy")
def _leader_ratios(joint: Array, before: Array) -> Array:
    """Shaped as `joint`: the factor by which an outcome changes each leader's share of both, and 1 / b(either | e)."""
    ratios = np.empty_like(joint)
    for pair, action in np.ndindex(joint.shape[1:3]):
        own, partner, rivals = joint[0, pair, action], joint[1, pair, action], joint[2, pair, action]
        own_before, partner_before = before[0, pair], before[1, pair]
        for i in range(len(own)):
            both = own[i] + partner[i]
            ratios[0, pair, action, i] = max(own[i] / both, np.float32(LEAST_JOINT)) / own_before
            ratios[1, pair, action, i] = max(partner[i] / both, np.float32(LEAST_JOINT)) / partner_before
            ratios[2, pair, action, i] = np.float32(1) + rivals[i] / both
    return ratios


@compiled(fastmath=True, error_model="numpy")
def _leader_means(joint: Array, log_ratios: Array) -> Array:
    """(pairs, actions): the mean of the two leaders' surprisal as one class, less the divergence between them."""
    means = np.empty(joint.shape[1:3])
    for pair, action in np.ndindex(means.shape):
        own, partner = joint[0, pair, action], joint[1, pair, action]
        total = importance = np.float32(0)
        for i in range(len(own)):
            weighted = own[i] * log_ratios[0, pair, action, i] + partner[i] * log_ratios[1, pair, action, i]
            divergence = weighted / (own[i] + partner[i])
            total += own[i] * (log_ratios[2, pair, action, i] - divergence)
            importance += own[i]
        means[pair, action] = total / importance
    return means


def _weighted_mean(values: Array, importance: Array) -> Array:
    return np.vecdot(values, importance) / importance.sum(axis=-1)


def require_table_fits(classes: int, actions: int, samples: int = SAMPLES, components: int | None = None) -> None:
    if classes * (components or classes) * actions * samples > LARGEST_TABLE:
        raise InputError(
            f"MinEnt's table for {classes} classes, {actions} actions and {samples} samples is over the limit of "
            f"{LARGEST_TABLE:,} numbers (classes² × actions × samples). Use fewer of one."
        )


def entropy(posterior: Array) -> Array:
    """In nats (...), of beliefs (..., classes)."""
    return entr(posterior).sum(axis=-1)


def _likelihood_ratios(log_likelihoods: Array, mixing: Array) -> Array:
    """One action's part of the table, from the log likelihoods (classes, samples, components) of its outcomes."""
    log_likelihoods = np.maximum(log_likelihoods, LEAST_LOG_LIKELIHOOD)
    is_own = mixing[:, None] > 0
    top = np.max(log_likelihoods, axis=2, keepdims=True, where=is_own, initial=-np.inf)
    likelihoods = np.exp((log_likelihoods - top).clip(-LOG_RATIO_LIMIT, LOG_RATIO_LIMIT))
    return (likelihoods / (likelihoods @ mixing[..., None])).swapaxes(1, 2)
