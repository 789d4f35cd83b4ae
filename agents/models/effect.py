"""The default model. docs/model.md has its equations."""

from collections.abc import Sequence
from copy import copy
from dataclasses import astuple, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...envs import InputError, PushLog
from ...envs.common.arrays import Array
from ...envs.logs.push_log import SIMULATOR_ID
from ...envs.task.record import FAILURE_OF_ENDING
from .adaptation import aligned, blend, shared_effects
from .behaviours import Behaviours, Kernels, draw_indices
from .held_out import TINY, HeldOut, cross_validate
from .hidden_values import fit_smoothing, list_hypotheses
from .hypotheses import Hypotheses
from .ingredients import Ingredients
from .latent import LatentModel
from .look_alikes import SHARES, look_alike_chances
from .migration import training_of
from .model import EXTRA, Model, SavedModel
from .pooling import CORRECTED, corrected_rows, pooled
from .proxies import scarce_proxies, simulation_proxies
from .pushes import Pushes
from .redundancy import informative_effects
from .scaling import Scaling, is_wild
from .senses.sensing import SensingModel, with_side
from .trend import TrendFit

MOST_EFFECTS = 16
BY_SIDE, MOMENTS = EXTRA + "by_side/", EXTRA + "trend_moments"


class EffectModel(LatentModel):
    """A Gaussian-process trend for each class, with many-moded noise about it, and the chance of each ending.

    Its hidden values say which look-alike the object behaves like in this episode, and on what share of the pushes.
    Cross-validation inside `fit` finds how likely each is, so confidence stops where the training log's evidence does.
    The last class is `unknown`, with a prior of 3%. Make one with `fit` or `Model.load`.

    It learns every sense that its log has, and an agent uses those that its env has too. Its own `weigh`, `sample` and
    `log_likelihood` are about motion alone.
    """

    unknown_prior = 0.03
    learns_from_endings = True
    stored = (
        "labels",
        "actions",
        "effects",
        "endings",
        "episodes",
        "switches",
        "used",
        "can_tie",
        "log_parameters",
        "action_weights",
        "shares",
        "look_alikes",
        "proxies",
        "hardware_proxies",
        "smoothing",
    )
    format_1_stored = ("labels", "actions", "effects", "switches")
    log_parameters: Array
    trend_moments: Array | None = None  # see `TrendFit`
    proxies: Array
    hardware_proxies: Array
    extras: dict[str, Array]  # more about each training push: its `looks`, `forces`, `is_simulated` and `is_corrected`
    by_side: "EffectModel | None" = None  # the same, with the side that faced the finger as one more action column
    serves_hardware = False

    def __init__(self, log: PushLog | SavedModel, ingredients: Ingredients | None = None) -> None:
        super().__init__(log)
        if isinstance(log, PushLog):
            self._train(log, ingredients or Ingredients())
        elif log.format == 1:
            self._train(*training_of(log))
        else:
            self._open_extras(log)

    def _open_extras(self, saved: SavedModel) -> None:
        nothing_more = _extras_of(
            PushLog(self.labels, self.actions, self.effects, self.action_names, self.effect_names)
        )
        nothing_more["is_simulated"] |= not np.array_equal(self.proxies, self.hardware_proxies)
        self.extras = {name: saved.arrays.get(EXTRA + name, default) for name, default in nothing_more.items()}
        self.trend_moments = saved.arrays.get(MOMENTS)
        self.senses = self.training_log.senses
        if "look" in self.senses:
            arrays = {name: saved.arrays[BY_SIDE + name] for name in ("action_range", *self.stored)}
            names, action_range = (*self.action_names, "side"), arrays.pop("action_range")
            self.by_side = EffectModel(replace(saved, action_names=names, action_range=action_range, arrays=arrays))

    def _arrays(self) -> dict[str, Array]:
        arrays = super()._arrays() | {EXTRA + name: values for name, values in self.extras.items()}
        if self.trend_moments is not None:
            arrays[MOMENTS] = self.trend_moments
        if self.by_side:
            arrays |= {BY_SIDE + name: getattr(self.by_side, name) for name in ("action_range", *self.stored)}
        return arrays

    def _train(self, log: PushLog, ingredients: Ingredients) -> None:
        if len(log.effect_names) > MOST_EFFECTS:
            raise InputError(
                f"The log has {len(log.effect_names)} effects, over the limit of {MOST_EFFECTS}. Choose some."
            )
        log = log[(log.measured & ~is_wild(log)) | (log.endings > 0)]
        self.labels = log.labels
        self.actions = self.unit_actions(log.actions)
        self.effects = Pushes.from_log(log).effects
        self.endings = log.endings
        self.episodes = log.episodes
        self.extras = _extras_of(log)
        self.senses = log.senses
        if "look" in self.senses:
            self.by_side = EffectModel(with_side(log), ingredients)
        self.switches = np.array(astuple(ingredients))
        self.can_tie = np.array(log.effects_can_tie)
        self.used = np.arange(len(log.effect_names))
        if ingredients.drop_redundant:
            self.used = informative_effects(log.effects[log.measured])

        pushes = self._training_pushes()
        self._behaviours = Behaviours(self.labels, pushes, self._scaling.widest_kernels, ingredients, None)
        self.log_parameters = self._behaviours.densities.trends.log_parameters
        self.trend_moments = self._behaviours.densities.trends.moments
        kernels, held_out = cross_validate(self.labels, pushes, self.episodes, self._learn, ingredients.modes)
        self.action_weights, self.shares = kernels
        self._fit_hidden_values(held_out, ingredients.tempering)

    def _fit_hidden_values(self, held_out: HeldOut, tempering: bool) -> None:
        itself = np.eye(len(self.classes))
        if not tempering:
            self.look_alikes = itself[..., None] * (SHARES == 0)
            self.proxies = self.hardware_proxies = itself
            self.smoothing = np.array(0.0)
            return
        self.look_alikes = look_alike_chances(held_out)
        self.proxies = scarce_proxies(held_out, np.bincount(self.labels))
        self.hardware_proxies = self.proxies
        is_corrected = self.extras["is_corrected"]
        is_simulated = is_corrected | self.extras["is_simulated"]
        if is_corrected.any():  # an adapted model is for real objects wherever it runs
            real_counts = np.bincount(self.labels, ~is_corrected)
            self.proxies = self.hardware_proxies = simulation_proxies(held_out, real_counts) @ self.proxies
        elif is_simulated.any():
            real_counts = np.bincount(self.labels, ~is_simulated)
            self.hardware_proxies = simulation_proxies(held_out, real_counts) @ self.proxies
        self.smoothing = np.array(fit_smoothing(held_out, self.proxies, self.look_alikes))

    @classmethod
    def fit(
        cls,
        log: PushLog,
        effects: Sequence[str] | None = None,
        ingredients: Ingredients | None = None,
        prior: "EffectModel | PushLog | None" = None,
    ) -> Self:
        """Learns from the pushes that gave a reading, or whose `Ending` tells of the object. Copies count once.

        Args:
            log: The training pushes. Its `episode` column, if it has one, says which of them share their luck.
            effects: The effect columns to use; all by default. Those that follow from the others are found, and left
                out of the likelihood.
            ingredients: Switches off parts of the model, to see what each is worth.
            prior: A simulated log or its model, to adapt to `log`. One real push for each object and action is enough.

        Raises:
            InputError: An effect is not in the log, there are over 16 effects, a class has no push to learn from, or
                the prior describes other actions, objects or push settings than the log.
        """
        log = log[~log.is_copy]
        if effects is not None:
            log = log.with_effects(effects)
        if prior is None:
            return cls(log, ingredients)
        simulated = prior.training_log if isinstance(prior, EffectModel) else prior[~prior.is_copy]
        simulated = simulated.with_effects(shared_effects(simulated, log))
        informative = informative_effects(simulated.effects[simulated.measured])
        simulated = simulated.with_effects([simulated.effect_names[column] for column in informative])
        real = aligned(log, simulated)
        return cls(blend(simulated[~is_wild(simulated)], real[~is_wild(real)]), ingredients)

    def with_pushes(self, log: PushLog) -> Self:
        """A model that has also learnt these pushes, on new objects or on known ones. The old log is not needed.

        Raises:
            InputError: The log lacks one of the model's effects, or has other actions or push settings.
        """
        log = log.renamed(self.categories).with_effects(self.effect_names)
        model = self.fit(pooled([self.training_log, log]), ingredients=Ingredients(*self.switches.tolist()))
        if self.categories:
            model.categories = {name: name for name in log.classes if name not in self.classes} | dict(self.categories)
        return model

    @property
    def training_log(self) -> PushLog:
        """The pushes that it was fitted to. After adaptation, they include the corrected simulated ones."""
        low, high = self.action_range
        objects = np.array(self.classes)[self.labels]
        actions = (low + self.actions * (high - low)).round(12)
        failures = np.array([str(FAILURE_OF_ENDING.get(ending, "")) for ending in self.endings])
        extra = {
            "episode": self.episodes,
            "failure": failures,
            "env": np.where(self.extras["is_simulated"], SIMULATOR_ID, ""),
            "run": np.where(self.extras["is_corrected"], CORRECTED, ""),
        }
        log = PushLog(objects, actions, self.effects, self.action_names, self.effect_names, extra, self.settings)
        return replace(log, looks=self.extras["looks"], forces=self.extras["forces"])

    @property
    def redundant_effects(self) -> tuple[str, ...]:
        """The effects that follow from the others, and so do not count in the likelihood."""
        return tuple(name for column, name in enumerate(self.effect_names) if column not in self.used)

    @property
    def ignores_copies(self) -> bool:
        """True unless the training log's readings can tie by chance."""
        return not self.can_tie

    @cached_property
    def hypotheses(self) -> Hypotheses:
        """Their hidden values are `proxy` and `look_alike`, which index the classes, and `look_alike_share`."""
        return list_hypotheses(self.proxies, self.look_alikes, self.smoothing.item())

    def for_hardware(self) -> Self:
        """A copy that allows, where training pushes were simulated, for a real object acting like another class."""
        model = copy(self)
        model.proxies = self.hardware_proxies
        model.hypotheses = list_hypotheses(model.proxies, self.look_alikes, self.smoothing.item())
        model.by_side = self.by_side and self.by_side.for_hardware()
        model.serves_hardware = True
        return model

    def for_senses(self, senses: Sequence[str], force_error: float = 0.0) -> Model:
        """A `SensingModel` with the senses that both have or, if there are none, this model."""
        shared = [sense for sense in self.senses if sense in senses]
        if not shared:
            return self
        behaviours = self.by_side if self.by_side and "look" in shared else self
        stands_for_real = self.extras["is_corrected"] | (self.extras["is_simulated"] & self.serves_hardware)
        return SensingModel(self, behaviours, shared, force_error, stands_for_real)

    def weigh(self, pushes: Pushes) -> Array:
        """(n, classes + 1): the log likelihood under the behaviour of each class, and then of an unknown object.

        Redundant effects are ignored. So is an ending that no training push had.
        """
        effects = self._scaling.standardise(pushes.effects[:, self.used])
        standard = replace(pushes, actions=self.unit_actions(pushes.actions), effects=effects)
        likelihoods = self._behaviours.likelihoods(standard, self._kernels)
        is_telling = standard.measured | (pushes.endings > 0)
        return is_telling[:, None] * (np.log(likelihoods + TINY) + self._scaling.log_jacobian(effects)[:, None])

    def imagine(self, action: Array, context: Array, count: int, rng: np.random.Generator) -> Pushes:
        """As `Model.imagine`. Redundant effects are NaN."""
        return self.draw(action, draw_indices(self.hypotheses.class_mixing.repeat(count, axis=0), rng), rng)

    def draw(self, action: Array, components: Array, rng: np.random.Generator) -> Pushes:
        """One push from each of these behaviours (n,)."""
        drawn = self._behaviours.draw(self.unit_actions(action), components, self._kernels, rng)
        effects = np.full((len(drawn), len(self.effect_names)), np.nan)
        effects[:, self.used] = self._scaling.restore(drawn.effects)
        return Pushes.of(np.tile(action, (len(drawn), 1)), effects, drawn.endings)

    @property
    def _kernels(self) -> Kernels:
        return Kernels(self.action_weights, self.shares)

    @cached_property
    def _scaling(self) -> Scaling:
        return Scaling(self.effects[self.endings == 0][:, self.used])

    @cached_property
    def _behaviours(self) -> Behaviours:
        return self._learn(self.labels, self._training_pushes(), self.trend_moments)

    def _learn(self, labels: Array, pushes: Pushes, moments: Array | None = None) -> Behaviours:
        """From some or all of the training pushes, with the hyperparameters that were fitted to all."""
        ingredients = Ingredients(*self.switches.tolist())
        return Behaviours(
            labels, pushes, self._scaling.widest_kernels, ingredients, TrendFit(self.log_parameters, moments)
        )

    def _training_pushes(self) -> Pushes:
        effects = self._scaling.standardise(self.effects[:, self.used])
        return Pushes.of(self.actions, self._scaling.dequantise(effects), self.endings)


def _extras_of(log: PushLog) -> dict[str, Array]:
    return {
        "looks": log.looks,
        "forces": log.forces,
        "is_simulated": log.is_simulated,
        "is_corrected": corrected_rows(log),
    }
