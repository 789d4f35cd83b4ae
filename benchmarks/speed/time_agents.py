"""Fitting, deciding and replaying, against the plain ways to do each."""

import warnings

import gpytorch
import gymnasium as gym
import numpy as np
import torch
from scipy.special import log_softmax
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from timing import seconds, show

from pushsense.agents import EffectModel, Lookahead, MinEnt, PaperModel, Protocol
from pushsense.agents.study.protocol import Splitter
from pushsense.envs import PushLog

STEPS = 60  # of Adam, which has no test of convergence


class PlainGP(gpytorch.models.ExactGP):
    def __init__(self, inputs, targets):
        super().__init__(inputs, targets, gpytorch.likelihoods.GaussianLikelihood())
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel(ard_num_dims=2))

    def forward(self, inputs):
        return gpytorch.distributions.MultivariateNormal(torch.zeros(len(inputs)), self.kernel(inputs))


def fit_with_gpytorch(inputs, targets):
    """As its tutorial does."""
    inputs, targets = torch.tensor(inputs), torch.tensor(targets)
    process = PlainGP(inputs, targets).double()
    likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(process.likelihood, process)
    optimiser = torch.optim.Adam(process.parameters(), lr=0.1)
    for _ in range(STEPS):
        optimiser.zero_grad()
        (-likelihood(process(inputs), targets)).backward()
        optimiser.step()


def fit_with_scikit_learn(inputs, targets):
    with warnings.catch_warnings(action="ignore"):
        GaussianProcessRegressor(ConstantKernel() * RBF([1, 1]) + WhiteKernel()).fit(inputs, targets)


def decide_with_scipy(prior, means, deviations, rng):
    """Equations 9 and 10, with predictions that are already made."""
    entropies = np.zeros(len(means))
    for action, (mean, deviation) in enumerate(zip(means, deviations, strict=True)):
        for label, probability in enumerate(prior):
            effects = rng.normal(mean[label], deviation[label], (100, 1, 2))
            posterior = log_softmax(np.log(prior) + norm.logpdf(effects, mean, deviation).sum(axis=2), axis=1)
            entropies[action] -= probability * posterior[:, label].mean()
    return entropies.argmin()


log, env = PushLog.builtin(), gym.make("pushsense/Replay-v0")
splitter = Splitter(log, Protocol(resamples=0))
halves = [log[fold.train] for run in range(splitter.protocol.shuffles) for fold in splitter.folds(run)]
problems = [
    (part.actions, column / np.sqrt(np.mean(column**2)))
    for part in (half[half.measured & (half.objects == name)] for half in halves for name in log.classes)
    for column in part.effects.T[:2]
]
paper = PaperModel.fit(log)
ours = seconds(lambda: PaperModel.fit_all(halves), 3)
for name, fit in (("GPyTorch one by one", fit_with_gpytorch), ("scikit-learn", fit_with_scikit_learn)):
    show(f"{len(problems)} GP fits", ours, name, seconds(lambda fit=fit: [fit(*problem) for problem in problems]))

agent, rng = MinEnt(paper, env, seed=0), np.random.default_rng(0)
means, variances = paper.predict(agent.actions)
theirs = seconds(lambda: decide_with_scipy(agent.belief.posterior[0], means, variances**0.5, rng), 21)
show("A MinEnt decision from the even prior, PaperModel", seconds(agent.act, 501), "SciPy", theirs)

model = EffectModel.fit(log)
show("EffectModel.fit on the built-in log", seconds(lambda: EffectModel.fit(log), 3))
for policy in (MinEnt, Lookahead):
    show(f"A {policy.__name__} decision from the even prior, EffectModel", seconds(policy(model, env, seed=0).act, 101))

vector, actions = gym.make_vec("pushsense/Replay-v0", 1000), rng.integers(10, size=(1000, 1000))
vector.reset(seed=0)
show("A million replayed steps, 1,000 envs", seconds(lambda: [vector.step(row) for row in actions], 3))
