"""Sequential importance sampling over an object's properties, with new particles whenever the old ones wear thin."""

import numpy as np
import scipy  # its stats are slow to load, and so load on first use
from scipy.special import softmax

from ...envs.common.arrays import Array
from ...envs.mechanics.errors import ModelErrors
from ...envs.mechanics.polygons import turned
from ...envs.mechanics.tracked_push import TrackedPush
from .likelihood import Bodies, expect, weigh_push
from .pooling import pool
from .prior import CENTRE, ERROR_SCALE, FINGER_FRICTION, Prior

PARTICLES = 1200
ENOUGH = 120  # effective particles
TO_FIT = 50  # effective particles, to which weights are flattened before a proposal is fitted
WIDENING = 1.1  # of the proposal's scale matrix
PROPOSAL_DEGREES = 5
MOST_REDRAWS = 3  # after one push
TEMPERING = 0.7  # of the log weights, each time that they are flattened
NOTHING = np.zeros(4)  # as `Posterior.known`


class Posterior:
    """Particles over the centre of mass, the support, the finger's friction and the size of the model's errors.

    Given those, the sliding force and the mass are linear in what is felt, so each particle pools their estimates.

    Args:
        prior: Over the particles.
        errors: The model's own.
        known: An earlier posterior's `known`, for the same object on an earlier outline.
    """

    def __init__(self, prior: Prior, errors: ModelErrors, known: Array = NOTHING) -> None:
        self.prior, self.errors = prior, errors
        self.pushes: list[TrackedPush] = []
        self._known = known
        self._rng = np.random.default_rng(0)
        self._take(*prior.draw(PARTICLES))

    @property
    def known(self) -> Array:
        """(4,): the sliding force and its weight, and the mass and its weight."""
        force, mass = self.sliding_force, self.mass
        return np.array([force.mean, force.weight, mass.mean, mass.weight]) @ self.weights

    @property
    def centres(self) -> Array:
        """As the object now stands: a round one has turned within its outline, as each particle expects."""
        centres = self.particles[:, CENTRE]
        return turned(centres, self._unseen_turns) if self._unseen_turns.any() else centres

    @property
    def bodies(self) -> Bodies:
        particles = self.particles
        return Bodies(
            self.centres,
            self._support_radii,
            np.exp(particles[:, FINGER_FRICTION]),
            np.exp(particles[:, ERROR_SCALE]),
        )

    def add(self, pushes: list[TrackedPush]) -> None:
        """Takes pushes in order. One whose line misses the outline says nothing."""
        if len(pushes) > 1:  # each redraw weighs every push again, so most are made while there are few
            half = len(pushes) // 2
            self.add(pushes[:half])
            pushes = pushes[half:]
        self.pushes += [push for push in pushes if self._weigh(push)]
        self._pool()
        for _ in range(MOST_REDRAWS * max(len(pushes).bit_length(), 1)):
            if _effective(self._log_weights) >= ENOUGH:
                break
            self._redraw()

    def resample(self, count: int) -> Array:
        """Rows (count,) in proportion to their weights, by systematic sampling."""
        return np.searchsorted(np.cumsum(self.weights), (np.arange(count) + 0.5) / count)

    @property
    def _log_weights(self) -> Array:
        return self._log_likelihood + self.sliding_force.log_agreement

    def _take(self, particles: Array, log_weights: Array) -> None:
        is_possible = log_weights > -np.inf
        self.particles, self._log_likelihood = particles[is_possible], log_weights[is_possible]
        self._support_radii = self.prior.support_radii(self.particles)
        self._unseen_turns = np.zeros(len(self.particles))
        self._felt = [np.outer(self._known, np.ones(len(self.particles)))]
        for push in self.pushes:
            self._weigh(push)
        self._pool()

    def _pool(self) -> None:
        forces, force_weights, masses, mass_weights = np.swapaxes(self._felt, 0, 1)
        self.sliding_force, self.mass = pool(forces, force_weights), pool(masses, mass_weights)
        self.weights = softmax(self._log_weights)

    def _weigh(self, push: TrackedPush) -> bool:
        bodies = self.bodies
        expected = expect(push, bodies)
        if expected is None:
            return False
        evidence = weigh_push(push, expected, bodies, self.errors, self.prior.radius)
        self._log_likelihood = self._log_likelihood + evidence.log_likelihood
        if push.force is not None:
            self._felt.append(
                np.array([evidence.sliding_force, evidence.sliding_weight, evidence.mass, evidence.mass_weight])
            )
        if push.turn is None:
            self._unseen_turns = self._unseen_turns + evidence.turn
        return True

    def _redraw(self) -> None:
        """From a Student's t that is fitted to the particles. Flattened weights let it close in by stages."""
        log_weights = self._log_weights
        while _effective(log_weights) < min(TO_FIT, len(log_weights) / 2):
            log_weights = TEMPERING * log_weights
        weights = softmax(log_weights)
        scale = WIDENING * np.cov(self.particles.T, aweights=weights)
        spreads = np.sqrt(scale.diagonal())  # metres and logarithms differ too much in size for SciPy's test of rank
        proposal = scipy.stats.multivariate_t(
            shape=scale / np.outer(spreads, spreads) + 1e-6 * np.eye(len(scale)), df=PROPOSAL_DEGREES
        )
        standard = proposal.rvs(PARTICLES, random_state=self._rng)
        particles = weights @ self.particles + spreads * standard
        self._take(particles, self.prior.log_density(particles) - proposal.logpdf(standard))


def _effective(log_weights: Array) -> float:
    return float(1 / (softmax(log_weights) ** 2).sum())
