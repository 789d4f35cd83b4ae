"""Many small, independent Gaussian processes: GPyTorch's exact GPs, in batches and in float64.

Each is zero-mean with a squared-exponential ARD kernel. Repeats of an input reduce exactly to their count, mean
and scatter, so the cost depends on the distinct inputs alone. GPyTorch gives the marginal likelihood, its gradient
and the posterior. This module adds the scatter's term, and a search in which each process converges on its own.
"""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import product
from typing import Self

import gpytorch
import numpy as np
import torch
from gpytorch import settings
from gpytorch.constraints import Positive
from gpytorch.distributions import MultivariateNormal

from ...envs.common.arrays import Array
from ...envs.common.progress import progress_bar
from .cells import Cells

# Of the covariance matrices in one batch. It bounds memory, and larger batches are slower, as they leave the cache.
BATCH_ENTRIES = 2**18
# Of the inputs in one prediction. GPyTorch forms their joint covariance, whose cost grows with the square of this.
BATCH_INPUTS = 64
# So large that an empty cell's weight is lost in rounding. It adds only a constant to the log likelihood.
EMPTY_CELL_NOISE = 1e30

# For inputs that span 1 and targets whose mean square is 1.
LENGTH_RANGE = (0.02, 1e3)
SIGNAL_RANGE = (1e-6, 1e3)
NOISE_RANGE = (1e-7, 10.0)
# Many repeats without noise would make the covariance singular in float64, and GPyTorch would add jitter and warn.
MIN_CELL_NOISE = 1e-9
START_LENGTHS = (0.15, 0.5, 2.0, 20.0)  # from a few wiggles to flat
START_SIGNALS = (0.02, 1.0)  # mostly noise, or mostly signal
NOISE_WITHOUT_REPEATS = 0.1  # to start from, where no scatter measures it

MAX_STEPS = 200  # most processes take under 20
GRADIENT_TOLERANCE = 1e-3  # in nats for each unit of a log hyperparameter
STEP_TOLERANCE = 1e-6  # in a log hyperparameter; steps shrink to this where rounding hides any gain
WARNING_GRADIENT = 0.1  # below it, a 10% change of a hyperparameter gains under 0.01 nats
MAX_STEP_LENGTH = 1.0  # in a log hyperparameter; longer steps jump past maxima onto plateaus
SHRINK = 0.25  # of a step that lost likelihood
DAMPING = 0.2  # the least share of the curvature along a step that an update keeps; Powell's value

_SETTINGS_LOCK = threading.Lock()


class ConvergenceWarning(UserWarning):
    """A fit ran out of steps while its marginal likelihood was still rising."""


def fit(cells: Cells, progress: bool = False) -> Array:
    """The hyperparameters that maximise each process's marginal likelihood.

    Returns:
        (processes, dimensions + 2): the logarithms of the length scales, signal variance and noise variance.

    Warns:
        ConvergenceWarning: A process was still far from a maximum after `MAX_STEPS`. It keeps its best values.
    """
    size, _, dimensions = cells.inputs.shape
    log_parameters = np.empty((size, dimensions + 2))
    slopes = np.empty(size)
    with progress_bar(total=size, desc="Fitting", unit="GP", leave=False, wanted=progress) as bar:
        for rows, part in cells.split(BATCH_ENTRIES):
            log_parameters[rows], slopes[rows] = _maximise(part, bar.update)
    if unfinished := np.count_nonzero(slopes > WARNING_GRADIENT):
        warnings.warn(
            f"{unfinished} of {size} Gaussian processes did not converge in {MAX_STEPS} steps. They keep the best "
            "hyperparameters found, so their predictions may be less accurate.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return log_parameters


def posterior(cells: Cells, log_parameters: Array, inputs: Array) -> tuple[Array, Array]:
    """The mean (processes, n) and the variance without noise, at inputs (n, dimensions) or at each process's own."""
    inputs = np.broadcast_to(inputs, (len(cells.counts), *inputs.shape[-2:]))
    mean, variance = np.empty((2, *inputs.shape[:2]))
    with _exact_solves(), torch.no_grad():
        for rows, part in cells.split(BATCH_ENTRIES):
            model = _PooledGP(part).at(log_parameters[rows]).eval()
            for start in range(0, inputs.shape[1], BATCH_INPUTS):
                columns = slice(start, start + BATCH_INPUTS)
                prediction = model(_tensor(inputs[rows, columns]))
                mean[rows, columns] = prediction.mean.numpy()
                # `prediction.variance` would raise values under 1e-10 to that, and warn.
                variance[rows, columns] = prediction.lazy_covariance_matrix.diagonal().numpy()
    return mean, variance.clip(min=0)


class _CellLikelihood(gpytorch.likelihoods.GaussianLikelihood):
    """The mean of a cell has the noise variance of one sample, divided by the cell's count."""

    def __init__(self, counts: torch.Tensor) -> None:
        super().__init__(batch_shape=counts.shape[:1], noise_constraint=_in_logs())
        self.empty = counts == 0
        self.counts = counts.masked_fill(self.empty, 1)  # dividing by zero would spoil the gradient

    def marginal(self, function_dist: MultivariateNormal, *args: object, **kwargs: object) -> MultivariateNormal:
        noise = (self.noise / self.counts).clamp(min=MIN_CELL_NOISE)
        noise = noise.masked_fill(self.empty, EMPTY_CELL_NOISE)
        return MultivariateNormal(function_dist.mean, function_dist.lazy_covariance_matrix.add_diagonal(noise))


class _PooledGP(gpytorch.models.ExactGP):
    """A batch of processes on their cells' means."""

    def __init__(self, cells: Cells) -> None:
        super().__init__(_tensor(cells.inputs), _tensor(cells.means), _CellLikelihood(_tensor(cells.counts)))
        size, _, dimensions = cells.inputs.shape
        batch = torch.Size([size])
        rbf = gpytorch.kernels.RBFKernel(dimensions, batch_shape=batch, lengthscale_constraint=_in_logs())
        self.kernel = gpytorch.kernels.ScaleKernel(rbf, batch_shape=batch, outputscale_constraint=_in_logs())
        self.scatter = _tensor(cells.scatter)
        self.repeats = _tensor(cells.repeats)
        self.log_parameters = (rbf.raw_lengthscale, self.kernel.raw_outputscale, self.likelihood.raw_noise)

    def at(self, log_parameters: Array) -> Self:
        """Sets the hyperparameters (processes, dimensions + 2)."""
        length, signal, noise = self.log_parameters
        length.data = _tensor(log_parameters[:, None, :-2])
        signal.data = _tensor(log_parameters[:, -2])
        noise.data = _tensor(log_parameters[:, -1:])
        return self

    def forward(self, inputs: torch.Tensor) -> MultivariateNormal:
        return MultivariateNormal(inputs.new_zeros(inputs.shape[:-1]), self.kernel(inputs))

    def log_marginal_likelihood(self) -> torch.Tensor:
        """Of all the samples of each process, up to a constant."""
        objective = gpytorch.mlls.ExactMarginalLogLikelihood(self.likelihood, self)
        width = self.train_targets.shape[1]
        of_means = objective(self(*self.train_inputs), self.train_targets) * width  # GPyTorch divides by it
        noise = self.likelihood.noise[:, 0]
        of_scatter = -(self.repeats * noise.log() + self.scatter / noise) / 2
        return of_means + of_scatter


def _tensor(values: Array) -> torch.Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float64, order="C"))


@cache
def _in_logs() -> Positive:
    return Positive(transform=torch.exp, inv_transform=torch.log)


@contextmanager
def _exact_solves() -> Iterator[None]:
    """GPyTorch's settings are shared by all threads, so the lock makes sure that each is put back as it was."""
    with (
        _SETTINGS_LOCK,
        settings.max_cholesky_size(sys.maxsize),  # above it, GPyTorch approximates by conjugate gradients
        settings.lazily_evaluate_kernels(False),  # slower for small matrices
        settings.debug(False),  # it warns of predictions at the training inputs
    ):
        yield


def _value_and_gradient(cells: Cells, log_parameters: Array) -> tuple[Array, Array]:
    """The log marginal likelihood (processes,) and its gradient (processes, dimensions + 2)."""
    with _exact_solves(), torch.enable_grad():
        model = _PooledGP(cells).at(log_parameters)
        value = model.log_marginal_likelihood()
        length, signal, noise = torch.autograd.grad(value.sum(), model.log_parameters)
    return value.detach().numpy(), torch.column_stack([length[:, 0], signal, noise]).numpy()


def _best_start(cells: Cells) -> Array:
    """For each process, the most likely point of a coarse grid, with the noise variance that its repeats show."""
    size, _, dimensions = cells.inputs.shape
    noise = np.where(cells.repeats > 0, cells.scatter / cells.repeats.clip(min=1), NOISE_WITHOUT_REPEATS)
    grid = [[length] * dimensions + [signal] for length, signal in product(START_LENGTHS, START_SIGNALS)]
    candidates = np.empty((len(grid), size, dimensions + 2))
    candidates[..., :-1] = np.log(grid)[:, None]
    candidates[..., -1] = np.log(noise.clip(*NOISE_RANGE))
    best = _most_likely(cells, candidates)

    # Then each length scale alone: one far below its inputs' spacing has no gradient to lead it away.
    for dimension in range(dimensions):
        candidates = np.tile(best, (len(START_LENGTHS), 1, 1))
        candidates[..., dimension] = np.log(START_LENGTHS)[:, None]
        best = _most_likely(cells, candidates)
    return best


def _most_likely(cells: Cells, candidates: Array) -> Array:
    """Each process's best of the log hyperparameters (candidates, processes, dimensions + 2)."""
    with _exact_solves(), torch.no_grad():
        model = _PooledGP(cells)
        values = np.array([model.at(candidate).log_marginal_likelihood().numpy() for candidate in candidates])
    return candidates[values.argmax(axis=0), np.arange(len(cells.counts))]


def _maximise(cells: Cells, count_finished: Callable[[int], object]) -> tuple[Array, Array]:
    """The best log hyperparameters, and the steepest slope left for each process: zero if it converged.

    Projected BFGS with backtracking. The optimisers of torch and SciPy would treat the batch as one problem, with
    one line search and one test of convergence, so that each process's result would depend on the others.
    """
    size, _, dimensions = cells.inputs.shape
    low, high = np.log([LENGTH_RANGE] * dimensions + [SIGNAL_RANGE, NOISE_RANGE]).T
    best = _best_start(cells)
    value, gradient = _value_and_gradient(cells, best)
    curvature = np.tile(np.eye(dimensions + 2), (size, 1, 1))  # estimates the negative Hessian
    curvature[:, -1, -1] += cells.counts.sum(axis=1) / 2  # the Fisher information of a log variance
    rate = np.ones(size)
    active = np.ones(size, dtype=bool)
    for steps_taken in range(MAX_STEPS + 1):
        free = np.where(gradient > 0, best < high, best > low)  # not pressed against a bound
        slope = abs(gradient * free).max(axis=1)
        step = rate[:, None] * _newton_step(curvature, gradient, free)
        converged = (slope < GRADIENT_TOLERANCE) | (abs(step).max(axis=1) < STEP_TOLERANCE)
        count_finished(int((active & converged).sum()))
        active &= ~converged
        if steps_taken == MAX_STEPS or not active.any():
            break

        rows = np.flatnonzero(active)
        trial = (best + step)[rows].clip(low, high)
        trial_value, trial_gradient = _value_and_gradient(cells.take(rows), trial)
        gained = trial_value > value[rows]
        rate[rows] = np.where(gained, 1.0, rate[rows] * SHRINK)

        moved = rows[gained]
        gradient_drop = gradient[moved] - trial_gradient[gained]
        curvature[moved] = _bfgs_update(curvature[moved], trial[gained] - best[moved], gradient_drop)
        best[moved] = trial[gained]
        value[moved] = trial_value[gained]
        gradient[moved] = trial_gradient[gained]
    return best, slope * active


def _newton_step(curvature: Array, gradient: Array, free: Array) -> Array:
    """Towards the maximum of each quadratic model, in the free parameters, by `MAX_STEP_LENGTH` at most."""
    reduced = np.where(free[:, :, None] & free[:, None], curvature, np.eye(free.shape[1]))
    step = np.linalg.solve(reduced, (gradient * free)[..., None])[..., 0]
    excess = abs(step).max(axis=1, keepdims=True) / MAX_STEP_LENGTH
    return step / excess.clip(min=1)


def _bfgs_update(curvature: Array, step: Array, gradient_drop: Array) -> Array:
    """Powell's damped update, which stays positive definite where the likelihood is not concave."""
    expected_drop = (curvature * step[:, None]).sum(axis=2)
    ratio = (step * gradient_drop).sum(axis=1) / (step * expected_drop).sum(axis=1)
    weight = (1 - DAMPING) / (1 - ratio.clip(max=DAMPING))[:, None]
    damped_drop = weight * gradient_drop + (1 - weight) * expected_drop
    return curvature + _rank_one(damped_drop, step) - _rank_one(expected_drop, step)


def _rank_one(vector: Array, step: Array) -> Array:
    """The matrices v vᵀ / (vᵀ s)."""
    return vector[:, :, None] * vector[:, None] / (vector * step).sum(axis=1)[:, None, None]
