"""A study as a report, with the figures of "A sensorimotor learning framework for object categorization"."""

from collections.abc import Iterator
from pathlib import Path

from pushsense.agents import PaperModel, Study

from . import category_figures, effect_figure, figures, tables
from .folder import STUDY
from .publish import Drawing, publish
from .results import confusion_pushes, results
from .steps import steps


def write_report(study: Study, folder: str | Path, source: str = "a push log") -> Path:
    """Writes `report.html`, `results.json`, `steps.csv`, `figures/*.svg`, and `tables/` as CSV and LaTeX.

    Args:
        study: From `pushsense.agents.benchmark`.
        folder: It is made if need be. An earlier report in it is replaced.
        source: What the page calls the log.

    Returns:
        The path of `report.html`.

    Raises:
        InputError: It would replace a file that is not from an earlier report. Nothing is written.
        OSError: The folder cannot be written.
    """
    context = {"study": study, "tables": tables, "source": source, "seed": study.splitter.protocol.seed}
    files = {"steps.csv": steps(study)}
    return publish(Path(folder), STUDY, "study.html", results(study, source), _drawings(study), files, context)


def _drawings(study: Study) -> Iterator[Drawing]:
    yield from _of_objects(study)
    if study.categories:
        yield from _of_similarity(study)
    for cut in study.cuts:
        yield from _of_categories(study, cut)


def _of_objects(study: Study) -> Iterator[Drawing]:
    on_objects = [each for each in study.arms if not each.track.categories]
    with_all_actions = [each for each in on_objects if not each.track.one_dimensional]
    if not with_all_actions:
        return
    if study.paper_model is not None:
        caption = "Fig. 7. PaperModel on the whole log: pushes, means and two standard deviations."
        if len(study.splitter.log.classes) > effect_figure.MOST_OBJECTS:
            caption += f" The first {effect_figure.MOST_OBJECTS} objects."
        yield Drawing("fig07-effects", caption, effect_figure.learned_effects(study.paper_model, study.splitter))

    for track in dict.fromkeys(each.track.name for each in with_all_actions):
        conditions = [each for each in with_all_actions if each.track.name == track]
        figure = figures.confusions(study, conditions, confusion_pushes(study))
        yield Drawing(f"fig08-confusion-{track}", f"Fig. 8. Confusion between objects, with {track}.", figure)

    caption = "Fig. 9. The probability of the true object, and the pushes that it needs to reach the confidence."
    yield Drawing("fig09-pushes", caption, figures.progress(study, on_objects))
    caption = "Accuracy, and stated confidence against it. A model that can be trusted follows the grey lines."
    yield Drawing("calibration", caption, figures.calibration(study, with_all_actions))


def _of_similarity(study: Study) -> Iterator[Drawing]:
    without_noise = study.categories[0]
    caption = "Fig. 10. Similarity from the symmetric KL divergence, and its normalised-cuts embedding."
    yield Drawing("fig10-similarity", caption, category_figures.similarity(without_noise))
    caption = "Fig. 11. The embedding after noise is added to the training effects."
    yield Drawing("fig11-noisy-embedding", caption, category_figures.noisy_embeddings(study.categories))
    caption = "Fig. 12. Categories as a hierarchy."
    yield Drawing("fig12-dendrogram", caption, category_figures.dendrograms(without_noise))


def _of_categories(study: Study, cut: dict[str, str]) -> Iterator[Drawing]:
    count = len(set(cut.values()))
    conditions = [each for each in study.arms if each.track.categories == cut]
    with_paper_model = [each for each in conditions if each.track.model is PaperModel]
    figure = figures.confusions(study, with_paper_model or conditions, confusion_pushes(study)[:1])
    yield Drawing(f"fig13-confusion-{count}-categories", f"Fig. 13. Confusion between {count} categories.", figure)
    figure = figures.progress(study, conditions)
    yield Drawing(f"fig14-pushes-{count}-categories", f"Fig. 14. As Fig. 9, for {count} categories.", figure)
