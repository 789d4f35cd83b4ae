"""`pushsense affordance`."""

import json
import math
from pathlib import Path
from typing import Any

import click

from .. import options


@click.group()
def affordance() -> None:
    """Predict from shape alone whether a push will topple, slide or turn an object."""


@affordance.command()
@click.argument("folder", type=options.FOLDER)
@click.option("--varied", is_flag=True, help="1,200 pushes from any direction on 120 shapes, not the paper's 120.")
@options.seed
@options.cores
def collect(folder: Path, **arguments: Any) -> None:
    """Simulate recordings of pushes by hand in the new FOLDER."""
    from pushsense.envs import affordance

    affordance.collect(folder, progress=True, **arguments)
    click.echo(f"Saved {folder}")


@affordance.command()
@click.argument("folder", type=options.FOLDER)
@click.option("--out", type=options.FOLDER, required=True, help="Folder for the report and the model.")
@click.option("--trials", type=int, help="Repeats of the cross-validation.  [default: 10; 1 above 300 pushes]")
@click.option("--folds", default=10, help="Folds of cross-validation.")
@click.option("--epochs", type=click.IntRange(1), default=5000, help="Of GRLVQ and SRNG.")
@options.seed
@options.cores
def study(folder: Path, out: Path, **arguments: Any) -> None:
    """Compare five classifiers and two feature sets on the recordings in FOLDER, and save a report and a model."""
    from pushsense.agents import affordance
    from pushsense.envs.affordance import Recordings
    from pushsense.envs.common.files import AFFORDANCE_MODEL

    from ..report.folder import AFFORDANCE_STUDY, prepare_folder
    from . import tables
    from .report import write_report

    prepare_folder(out, {**AFFORDANCE_STUDY, "model.npz": AFFORDANCE_MODEL})
    recordings = Recordings.read(folder, progress=True)
    found = affordance.study(recordings, progress=True, **arguments)
    model_file = out / "model.npz"
    found.model.save(model_file)
    click.echo(f"{tables.accuracy(found, 'test')}\n\n{tables.beyond(found)}")
    page = write_report(found, out, source=folder.resolve().name)
    click.echo(f"Saved {page} and {model_file}")


@affordance.command()
@click.argument("folders", metavar="FOLDER...", type=options.FOLDER, nargs=-1, required=True)
@click.option("--out", type=options.FILE, default="out/affordance-model.npz", help="Where to save the model.")
def fit(folders: tuple[Path, ...], out: Path) -> None:
    """Train a model on the recordings in each FOLDER, without the study."""
    from pushsense.agents import AffordanceModel
    from pushsense.envs.affordance import Recordings
    from pushsense.envs.common.files import AFFORDANCE_MODEL, prepare_output

    prepare_output(out, AFFORDANCE_MODEL)
    model = AffordanceModel.fit(*(Recordings.read(folder, progress=True) for folder in folders))
    model.save(out)
    click.echo(f"Saved {out}, from {len(model.labels)} pushes.")


@affordance.command()
@click.argument("model_files", metavar="[MODEL]", type=options.FILE, nargs=-1)
@options.scene
@click.option("--push", type=float, nargs=6, metavar="X Y Z X Y Z", help="Its start and end, in the cloud's frame.")
@click.option("--out", type=options.FILE, default="out/affordances.png", help="Where to save the map.")
@click.option("--json", "as_json", is_flag=True, help="Print each push of the map, or the one push, as JSON.")
def predict(
    model_files: tuple[Path, ...], push: tuple[float, ...] | None, out: Path, as_json: bool, **scene_options: Any
) -> None:
    """Say what a push on the scene in FILE will do or, without --push, map what every push would.

    Without MODEL, it takes the built-in one, which was trained in simulation.
    """
    from pushsense.agents.affordance import AffordanceModel, affordance_map
    from pushsense.envs.affordance import Push

    from ..pictures import AFFORDANCE_MAP, prepare_figure
    from ..segment import read_scene
    from .map import map_as_data, prediction_as_data, save_map

    if len(model_files) > 1:
        raise click.UsageError("Give one scene, and at most one model before it.")
    if not push:
        prepare_figure(out, AFFORDANCE_MAP, [*model_files, scene_options["file"]])
    model = AffordanceModel.load(*model_files) if model_files else AffordanceModel.builtin()
    scene = read_scene(**scene_options)
    if push:
        prediction = model.predict(Push.in_scene(scene, start=push[:3], end=push[3:]))
        click.echo(json.dumps(prediction_as_data(prediction)) if as_json else _in_words(prediction))
        return
    maps = [affordance_map(model, shape) for shape in scene.shapes()]
    if not maps:
        raise click.ClickException("There is no object on the table.")
    save_map(model, scene, maps, out)
    if as_json:
        click.echo(json.dumps(map_as_data(scene, maps)))
    click.echo(f"Saved {out}", err=as_json)


def _in_words(prediction: Any) -> str:
    label, probabilities, motion = prediction
    ranked = sorted(probabilities, key=lambda name: probabilities[name], reverse=True)
    text = f"{label}: " + ", ".join(f"{name} {probabilities[name]:.0%}" for name in ranked)
    if all(map(math.isfinite, motion)):
        text += "\nIt moves {:.0f} mm, turns {:+z.0f} deg and tilts {:.0f} deg.".format(*motion)
    return text
