"""An affordance study as tables of text, each with the paper's own figures in brackets."""

from collections.abc import Iterator, Mapping, Sequence

from pushsense.agents.affordance.study import CLASSIFIERS, FEATURE_SETS, OURS, AffordanceStudy, Key
from pushsense.envs.affordance import LABELS
from pushsense.envs.common.arrays import Array

from ..report.text_table import TextTable
from . import paper
from .results import confusion

MOST_OBJECT_ROWS = 20  # with more objects, Tables I and II show only the totals


def poses(study: AffordanceStudy) -> TextTable:
    """Table I: pushes by object and pose."""
    return _counts(study, study.recordings.poses, sorted(set(study.recordings.poses)), paper.POSES)


def labels(study: AffordanceStudy) -> TextTable:
    """Table II: pushes by object and label."""
    return _counts(study, study.recordings.labels, study.recordings.classes, paper.LABEL_COUNTS)


def accuracy(study: AffordanceStudy, part: str) -> TextTable:
    """Tables III and IV: the mean and standard deviation over the folds, of the `training` or the `test` part."""
    header = ["% right (paper)", *FEATURE_SETS]
    if part == "test":
        header.append("difference, 95% interval")
    rows = []
    for classifier, in_paper in zip(CLASSIFIERS, paper.ACCURACY[part], strict=True):
        row = [classifier]
        for feature_set, theirs in zip(FEATURE_SETS, in_paper, strict=True):
            by_fold = 100 * getattr(study.outcomes[classifier, feature_set], part)
            row.append(f"{by_fold.mean():.1f} ± {by_fold.std():.0f} ({theirs:.1f})")
        if part == "test":
            row.append(_difference(study, (classifier, "grounded"), (classifier, "non-grounded")))
        rows.append(row)
    return TextTable(header, rows)


def confusions(study: AffordanceStudy) -> Iterator[TextTable]:
    """Tables V to VIII."""
    classes = study.recordings.classes
    has_papers_labels = tuple(classes) == LABELS
    for numeral, (key, in_paper) in zip(paper.CONFUSION_TABLES, paper.CONFUSION.items(), strict=True):
        rows = []
        for true, shares in enumerate(confusion(study, key)):
            cells = [f"{100 * share:.1f}" for share in shares]
            if has_papers_labels:
                cells = [f"{ours} ({theirs:g})" for ours, theirs in zip(cells, in_paper[true], strict=True)]
            rows.append([classes[true], *cells])
        yield TextTable([f"Table {numeral}. {', '.join(key)}: % of each true label", *classes], rows)


def beyond(study: AffordanceStudy) -> TextTable:
    """`AffordanceModel` and the other forests against the paper's best: the forest on grounded features."""
    rows = []
    for key, result in study.outcomes.items():
        classifier, _, *kind_of_split = key
        if classifier in ("Forest", OURS[0]):
            baseline = ("Forest", "grounded", *kind_of_split)
            difference = "" if key == baseline else _difference(study, key, baseline)
            rows.append([", ".join(key), f"{100 * result.right.mean():.1f}", difference])
    return TextTable(["", "% right", "against the grounded forest, 95% interval"], rows)


def _counts(
    study: AffordanceStudy, values: Array, columns: Sequence[str], in_paper: Mapping[str, Sequence[int]]
) -> TextTable:
    """How many of each object's pushes have each of `columns` as their entry in `values` (pushes,)."""
    objects = study.recordings.objects
    has_papers_objects = set(objects) == set(paper.OBJECTS)
    names = paper.OBJECTS if has_papers_objects else sorted(set(objects))
    groups = [(name, values[objects == name]) for name in names] if len(names) <= MOST_OBJECT_ROWS else []
    groups.append(("all", values))

    rows = []
    for number, (name, group) in enumerate(groups):
        row = [name]
        for column in columns:
            cell = str((group == column).sum())
            if has_papers_objects and column in in_paper:
                theirs = [*in_paper[column], sum(in_paper[column])]
                cell += f" ({theirs[number]})"
            row.append(cell)
        rows.append(row)
    return TextTable(["", *columns], rows)


def _difference(study: AffordanceStudy, first: Key, second: Key) -> str:
    difference, margin = study.difference(first, second)
    return f"{100 * difference:+z.1f} ± {100 * margin:.1f}"
