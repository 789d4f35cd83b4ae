"""Options that several commands share."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pushsense.agents import EffectModel
    from pushsense.envs import PushLog, TrackedLog

    from .animation import Animation

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
PAPER_SEQUENCES = 25  # episodes for each object and fold
LOOK_ALIKES = "look-alikes"  # in place of a log or a catalogue, it names the built-in one
BUILT_IN = {
    "model": {"effect": "EffectModel", "paper": "PaperModel", "mechanics": "MechanicsModel"},
    "policy": {"minent": "MinEnt", "lookahead": "Lookahead", "random": "Random"},
}


def together(*options: Callable) -> Callable:
    """One decorator that adds all these options to a command, in this order."""

    def decorate(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """A click callback that reads repeated `KEY=VALUE` options. A key may itself hold an `=`."""
    values = {}
    for pair in given:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} has no '='.")
        key, value = pair.rsplit("=", 1)
        values[key.strip()] = value.strip()
    return values


def number_pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    """As `pairs`, where the values are numbers."""
    return {name: click.FLOAT(value, parameter, context) for name, value in pairs(context, parameter, given).items()}


def find_class(kind: str, name: str) -> Any:
    """The `model` or `policy` of this name: a built-in one, or the user's own as `module:Class`."""
    from pushsense import agents

    if ":" in name:
        return _import_class(kind, name, base=agents.Model if kind == "model" else agents.Agent)
    for short_name, class_name in BUILT_IN[kind].items():
        if name.lower() in (short_name, class_name.lower()):
            return getattr(agents, class_name)
    raise click.ClickException(f"Unknown {kind} {name!r}. Valid: {', '.join(BUILT_IN[kind])}, or module:Class.")


def _import_class(kind: str, name: str, base: type) -> type:
    """The module may lie in the working folder, and may be written as a path, as in `examples/own_policy.py:Sweep`."""
    module_path, _, class_name = name.rpartition(":")
    module_name = module_path.removesuffix(".py").replace("/", ".")
    sys.path.insert(0, str(Path.cwd()))
    try:
        found = getattr(importlib.import_module(module_name), class_name)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise click.ClickException(f"Cannot load the {kind} {name!r}: {error}.") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise click.ClickException(f"The {kind} {name!r} must be a subclass of pushsense.agents.{base.__name__}.")
    return found


def log_name(path: Path | None) -> str:
    """What a report calls the log."""
    return path.name if path else "the built-in log"


def read_log(path: Path | None, columns: dict[str, str], senses: bool = False) -> "PushLog":
    """The log or a built-in one, with a note on standard error of whatever in it needs care.

    With `senses`, it must have some, and the default is the built-in log that does.
    """
    from pushsense.envs import PushLog
    from pushsense.envs.logs.gaps import gaps
    from pushsense.envs.task.senses import SENSES

    if path is None:
        log = PushLog.builtin(SENSES if senses else ())
    elif str(path) == LOOK_ALIKES and not path.is_file():
        log = PushLog.look_alikes()
    else:
        log = PushLog.read(path, columns)
    if senses and not log.senses:
        raise click.ClickException(f"{path} has neither look nor force. `collect` records them, unless it is --blind.")
    for note in gaps(log):
        click.echo(f"Note: {note}", err=True)
    return log


def read_tracked(path: Path, outlines: Path | None, tip_radius: float | None, columns: dict[str, str]) -> "TrackedLog":
    """Tracked pushes, with a note on standard error of those that cannot be used."""
    from pushsense import envs
    from pushsense.envs.logs.failures import describe_failures

    if outlines is None or tip_radius is None:
        raise click.UsageError("Tracked pushes need both --outlines and --tip-radius.")
    log = envs.read_tracked(path, outlines, tip_radius, columns)
    if failures := describe_failures(log):
        click.echo(f"Note: {failures}", err=True)
    if log.is_copy.any():
        click.echo(f"Note: {log.is_copy.sum()} pushes are copies of earlier ones. Each counts once.", err=True)
    return log


def robot_argument(robot: str | None, flange: str | None) -> str | dict[str, str] | None:
    """An env's `robot`, from `--robot` and `--flange`."""
    if robot is not None and Path(robot).suffix:
        if flange is None:
            raise click.UsageError("A URDF needs --flange: the link that carries the finger, such as tool0.")
        return {"urdf": robot, "flange": flange}
    if flange is not None:
        raise click.UsageError("--flange goes with --robot FILE.urdf.")
    return robot


def world_arguments(
    cell: Path | None, enable_motion: bool, like: Path | None, robot: str | None, flange: str | None
) -> dict[str, Any]:
    """For the hardware env if there is a `cell`, and else for the simulator."""
    named = robot_argument(robot, flange)
    if sum(choice is not None for choice in (cell, like, named)) > 1:
        raise click.UsageError("Give only one of --cell, --like and --robot.")
    if cell and not enable_motion:
        raise click.UsageError("--cell needs --enable-motion. To simulate that cell instead, use --like.")
    if enable_motion and not cell:
        raise click.UsageError("--enable-motion needs --cell.")
    if cell:
        return {"cell": cell, "enable_motion": True}
    return {name: value for name, value in (("cell", like), ("robot", named)) if value}


def senses_of(cell: Path | None, force_sensor: str | None) -> tuple[str, ...]:
    """Both, unless this is a cell without a force sensor, real or simulated."""
    from pushsense.envs.cell.cell import Cell
    from pushsense.envs.task.senses import SENSES

    return SENSES if cell is None or force_sensor or Cell.read(cell).force_sensors else ("look",)


def animation(film: Path | None) -> "Animation | None":
    """It loads Matplotlib only if there is to be a film."""
    if film is None:
        return None
    from .animation import Animation

    return Animation(film)


def read_teachable(path: Path) -> "EffectModel":
    from pushsense.agents import EffectModel, Model

    model = Model.load(path)
    if not isinstance(model, EffectModel):
        raise click.ClickException(f"{path} is a {type(model).__name__}, and only an EffectModel takes new pushes.")
    return model


seed = click.option("--seed", type=click.IntRange(0), default=0, help="Seeds every random choice.")
objects = click.option(
    "--objects", type=FILE, help="A catalogue of objects, or look-alikes, instead of the built-in 16."
)
force_sensor = click.option(
    "--force-sensor", type=click.Choice(["wrist", "joints"]), help="[default: wrist in the simulator; a cell's own]"
)
facing = click.option("--facing", is_flag=True, help="Put the object back before every push, same side to the camera.")
enable_motion = click.option(
    "--enable-motion", is_flag=True, help="Let the real arm move. Keep the emergency stop at hand."
)
robot = together(
    click.option("--robot", metavar="NAME|URDF", help="iiwa14, iiwa7, kr6, or the file of a six- or seven-axis arm."),
    click.option("--flange", metavar="LINK", help="With a URDF: the link that carries the finger."),
)
world = together(
    click.option("--cell", type=FILE, help="Push with the arm and camera of this cell file."),
    enable_motion,
    click.option(
        "--like", type=FILE, metavar="CELL", help="Simulate the arm, tool, camera and table of this cell file."
    ),
    robot,
)
columns = click.option(
    "--column",
    "columns",
    multiple=True,
    callback=pairs,
    metavar="YOURS=OURS",
    help="Map a column, as in Item=object, x=action_position or turn=effect_rotation_deg. Repeatable.",
)
log_columns = together(
    columns,
    click.option("--effect", "effects", multiple=True, metavar="NAME", help="Use only this effect. Repeatable."),
)
tracking = together(
    click.option("--outlines", type=FILE, help="For tracked pushes: a CSV file with each object's corners."),
    click.option("--tip-radius", type=float, help="For tracked pushes: that of the fingertip, in metres."),
)
log = together(click.argument("log_file", metavar="[LOG]", type=FILE, required=False), log_columns)
senses = click.option("--senses", is_flag=True, help="Also use the look and the force that the log has.")
scene = together(
    click.argument("file", type=FILE),
    click.option("--intrinsics", metavar="FILE|FX,FY,CX,CY", help="Of a depth image: JSON, YAML, or four numbers."),
    click.option("--depth-scale", type=float, help="Units in a metre of a depth image: 1000 for millimetres."),
    click.option(
        "--viewpoint", type=float, nargs=3, help="Where the sensor is in the cloud.  [default: the file's, or 0 0 0]"
    ),
    click.option("--range", "max_range", default=1.5, help="Ignore points farther than this, in metres."),
    click.option("--gap", default=0.015, help="The least distance between two objects, in metres."),
)
cores = click.option("--workers", type=click.IntRange(1), help="Processes to use.  [default: all cores]")
workers = together(
    cores,
    click.option("--cluster", metavar="ADDRESS", help="Run the jobs on this Dask scheduler."),
)
protocol = together(
    click.option("--out", type=FOLDER, required=True, help="Folder for the report."),
    click.option("--folds", default=2, help="Folds of cross-validation."),
    click.option("--shuffles", default=10, help="Repeats of the cross-validation."),
    click.option("--sequences", type=int, help="Episodes for each object and fold.  [default: 25; 5 if live]"),
    click.option("--pushes", default=12, help="Pushes in an episode."),
    click.option("--confidence", default=0.8, help="The confidence that counts as reached."),
    click.option("--reuse/--no-reuse", default=True, help="Whether an episode may draw a recorded push again."),
    click.option("--group", metavar="COLUMN", help="Keep rows with the same value here on one side of the split."),
    click.option("--bins", type=int, help="Bins for each action column.  [default: 5 if actions never repeat]"),
    click.option("--resamples", default=200, help="Resamples of the recorded pushes for the intervals; 0 for none."),
    seed,
)
categories = together(
    click.option("-k", "--categories", "count", type=int, help="Categories to cut into.  [default: 10, as the paper]"),
    click.option(
        "--scale", type=click.Choice(["local", "paper"]), default="local", help="How distances become similarities."
    ),
)
