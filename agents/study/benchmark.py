"""Compares models and policies on a log (sections VI-B to VI-D)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from ...envs import InputError, PushLog
from ...envs.common.arrays import Array
from ...envs.common.errors import require_known
from ...envs.common.names import Names, as_names
from ...envs.common.parallel import Workers
from ...envs.logs.tracked import TrackedLog
from ...envs.sim.objects import is_list_of_names, read_objects
from ...envs.task.senses import Senses, as_senses
from ...envs.task.settings import env_options
from ..models.effect import EffectModel
from ..models.model import Model
from ..models.paper import PaperModel
from ..policies.agent import Agent, Random
from ..policies.entropy import require_table_fits
from ..policies.min_ent import MinEnt
from .categories import FEWEST_OBJECTS, Categories, categorize
from .intervals import Score
from .live import play_tracks
from .newcomers import newcomers
from .protocol import Protocol, Splitter
from .replayed import replay_tracks
from .tracks import Condition, Track, load_torch, require_subclasses

PAPER_POLICIES = (MinEnt, Random)
PAPER_CATEGORIES = 10
ADDED_NOISE = (5.0, 10.0)  # variances, in the effects' units squared, as in the paper's Fig. 11
FEWEST_1D_READINGS = 4  # for each object and fold, or the 1-D track is left out; chosen by hand


@dataclass
class Study:
    """What `benchmark` found. `study["PaperModel / MinEnt"].scores["accuracy"].value` is the accuracy after each push.

    Attributes:
        splitter: Holds the `log`, the `protocol`, and the `menu` (actions, action columns) that was on offer.
        live: Whether the tests ran in the simulator, and not on recorded pushes.
        scale: The scale of the similarities behind `cuts`.
        paper_model: `PaperModel` on the whole log. It is None for tracked pushes, unless it is among the models.
        arms: One condition for each policy on each track, where a track is a model with what it is asked. Each has a
            `name`, its `episodes`, and `scores` with a `value` and a 95% `margin`.
        categories: By the variance of the noise that was added to the effects; `categories[0]` has none.
        cuts: For each number of categories that was tried, each object's category.
        newcomers: By track, and by object that was left out of training: the share of episodes that name its
            category, after each push.
    """

    splitter: Splitter
    live: bool
    scale: str
    paper_model: PaperModel | None = None
    arms: list[Condition] = field(default_factory=list)
    categories: dict[float, Categories] = field(default_factory=dict)
    cuts: list[dict[str, str]] = field(default_factory=list)
    newcomers: dict[str, dict[str, list[float]]] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Condition:
        """One of `arms` by its name, such as `PaperModel / MinEnt`.

        Raises:
            InputError: None has that name. The message lists the names.
        """
        by_name = {condition.name: condition for condition in self.arms}
        require_known("arm", [name], by_name)
        return by_name[name]

    @cached_property
    def comparisons(self) -> dict[tuple[str, str], dict[str, Score]]:
        """Paired differences by name: all pairs of policies, and each track less PaperModel and itself blind."""
        in_order = sorted(self.arms, key=lambda each: each.policy != "Random")
        pairs = [
            (later.name, earlier.name) for earlier, later in combinations(in_order, 2) if earlier.track is later.track
        ]
        pairs += [(each.name, f"PaperModel / {each.policy}") for each in self.arms if not each.track.categories]
        pairs += [(each.name, f"{replace(each.track, senses=()).name} / {each.policy}") for each in self.arms]
        scores = {each.name: each.scores for each in self.arms}
        differences = {}
        for name, baseline in pairs:
            if name != baseline and baseline in scores:
                differences[name, baseline] = {key: scores[name][key] - scores[baseline][key] for key in scores[name]}
        return differences


def benchmark(
    log: PushLog,
    protocol: Protocol | None = None,
    *,
    models: Sequence[type[Model]] = (PaperModel, EffectModel),
    policies: Sequence[type[Agent]] = (),
    effects: Sequence[str] | None = None,
    senses: Senses = (),
    objects: bool | Names = True,
    categories: int | bool = True,
    scale: str = "local",
    category_models: Sequence[type[Model]] = (PaperModel,),
    live: Mapping[str, Any] | bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
) -> Study:
    """Runs the study of "A sensorimotor learning framework for object categorization" on a log.

    Args:
        log: The recorded pushes.
        protocol: How they are split and replayed; the paper's by default.
        models: The classes of model to compare on the objects.
        policies: Classes of policy that join `MinEnt` and `Random` on each of `models`.
        effects: The effect columns to use. None leaves the choice to each model.
        senses: Any of `look` and `force` that the log has. Each `EffectModel` is then also tried with each of them, and
            with both. The categories themselves come from motion alone.
        objects: Whether to compare on the objects themselves. Names keep the study to those objects of the log.
        categories: How many to cut into, beside the number that the data suggests. True takes the paper's ten, where
            there are more objects than that. False leaves categories out.
        scale: How divergences become the similarities behind those cuts: `local` or `paper`.
        category_models: The classes of model to compare on the categories.
        live: Train on the whole log and test in the simulator. A mapping gives further arguments for the env.
            If its `objects` is a list of names, the study keeps to those.
        workers: Processes to use; all cores by default. The results do not depend on it.
        cluster: The address of a Dask scheduler that runs the jobs instead.
        progress: Whether to show progress bars on a terminal.

    Returns:
        The results. `pushsense.scripts.report.write_report` turns them into a page.

    Raises:
        InputError: The log has under two objects or too few readings of one, a name is unknown, a model or policy is
            not a subclass of `Model` or `Agent`, or the study is over a limit on its size.
    """
    if not isinstance(objects, bool | np.bool_):
        log = _pushes_on(log, as_names(objects))
        objects = True
    live_options = dict(live) if isinstance(live, Mapping) else {}
    if is_list_of_names(live_options.get("objects")):
        live_options["objects"] = list(read_objects(live_options["objects"]))
        log = _pushes_on(log, [name for name in live_options["objects"] if name in log.classes])

    senses = as_senses(senses)
    log.require_senses(senses)
    splitter = Splitter(log.with_senses(senses), protocol or Protocol())
    if objects:
        require_table_fits(len(log.classes) + 1, len(splitter.menu))
    effect_names = None if effects is None else log.with_effects(effects).effect_names
    all_policies: tuple[type[Agent], ...] = tuple(dict.fromkeys((*PAPER_POLICIES, *policies)))
    require_subclasses("policy", Agent, all_policies)
    require_subclasses("model", Model, (*models, *category_models))
    tracks = _object_tracks(splitter, models, all_policies, effect_names) if objects else []
    if categories is True and objects and len(log.classes) < FEWEST_OBJECTS:
        categories = False  # they were only the default, so too few objects are no error

    with Workers(workers, cluster) as pool:
        study = Study(splitter, live is not False, scale)
        if PaperModel in models or not isinstance(log, TrackedLog):
            pool.warm_up(load_torch)
            study.paper_model = PaperModel.fit(log[splitter.rows], effect_names, progress)
        if categories is not False:
            study.categories = _categories_by_noise(splitter, effect_names, scale, progress)
            study.cuts = _cuts(study.categories[0.0], categories)
        category_tracks = [
            Track(model, PAPER_POLICIES, effect_names, categories=cut)
            for cut in study.cuts
            for model in category_models
        ]
        tracks = [each for track in tracks + category_tracks for each in _with_each_sense(track, senses)]
        if study.live:
            study.arms = play_tracks(tracks, splitter, env_options(log.settings) | live_options, pool, progress)
        else:
            study.arms = replay_tracks(tracks, splitter, pool, progress)
        study.newcomers = newcomers(category_tracks, splitter, pool, progress)
    return study


def _pushes_on(log: PushLog, names: list[str]) -> PushLog:
    require_known("object", names, log.classes)
    if len(names) < 2:
        raise InputError(f"A study needs at least two objects of the log, which has: {', '.join(log.classes)}.")
    return log[np.isin(log.objects, names)]


def _object_tracks(
    splitter: Splitter,
    models: Sequence[type[Model]],
    policies: tuple[type[Agent], ...],
    effects: tuple[str, ...] | None,
) -> list[Track]:
    """One for each model, and the paper's 1-D action space where the log allows it."""
    tracks = [Track(model, policies, effects) for model in dict.fromkeys(models)]
    one_dimensional = Track(PaperModel, PAPER_POLICIES, effects, one_dimensional=True)
    if PaperModel in models and _is_usable_subset(one_dimensional.offered(splitter.menu), splitter):
        tracks.append(one_dimensional)
    return tracks


def _with_each_sense(track: Track, senses: tuple[str, ...]) -> list[Track]:
    """The blind track and, if its model can learn senses, one for each and one for all."""
    if track.model.for_senses is Model.for_senses:
        return [track]
    choices = dict.fromkeys([(), *((sense,) for sense in senses), senses])
    return [replace(track, senses=choice) for choice in choices]


def _is_usable_subset(actions: Array, splitter: Splitter) -> bool:
    """Whether these indices are several of the menu's actions but not all, with enough pushes on every object."""
    log = splitter.log
    readings = np.bincount(log.labels, np.isin(splitter.action_of_row, actions) & log.measured)
    return 1 < len(actions) < len(splitter.menu) and bool(
        readings.min() >= FEWEST_1D_READINGS * splitter.protocol.folds
    )


def _categories_by_noise(
    splitter: Splitter, effects: Sequence[str] | None, scale: str, progress: bool
) -> dict[float, Categories]:
    protocol = splitter.protocol
    log = splitter.log[splitter.rows]
    return {
        noise: categorize(
            log, effects, scale=scale, noise=noise, seed=protocol.seed, bins=protocol.bins, progress=progress
        )
        for noise in (0.0, *ADDED_NOISE)
    }


def _cuts(found: Categories, asked: int | bool) -> list[dict[str, str]]:
    """The cut that was asked for, and the one that the data suggests if that differs."""
    counts: list[int] = []
    if asked is not True:
        counts.append(asked)
    elif len(found.objects) > PAPER_CATEGORIES:
        counts.append(PAPER_CATEGORIES)
    if found.suggested not in counts:
        counts.append(found.suggested)
    return [found.cut(count) for count in counts]
