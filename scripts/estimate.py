"""`pushsense estimate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from . import options

if TYPE_CHECKING:
    from pushsense.agents import PropertyBelief


@click.command()
@click.argument("pushes_file", metavar="[PUSHES]", type=options.FILE, required=False)
@options.tracking
@options.columns
@click.option(
    "--object", "name", metavar="NAME", help="One of --objects, or a built-in one.  [default: a sealed container]"
)
@options.objects
@click.option("--policy", default="minent", help="minent, random or module:Class.")
@click.option("--pushes", type=click.IntRange(1, 30), default=6, help="Stop after this many in any case.")
@click.option(
    "--target",
    type=click.Choice(["mass_kg", "friction", "sliding_force_n", "centre_of_mass_m"]),
    help="The property that matters.  [default: all]",
)
@click.option("--precision", type=float, help="Stop once the target's interval is this far each way, in its units.")
@click.option("--blind", is_flag=True, help="Do without a force sensor, and so find only the centre of mass.")
@options.force_sensor
@options.world
@click.option(
    "--json", "as_json", is_flag=True, help="Print {object: {property: {value, low, high}}} and nothing else."
)
@click.option("--picture", type=options.FILE, help="Save the outline and the posterior as PNG, SVG or PDF.")
@click.option("--film", type=options.FILE, help="Save an animation to this GIF file.")
@click.option("--seed", type=click.IntRange(0), help="Makes the run repeatable.")
def estimate(
    pushes_file: Path | None,
    outlines: Path | None,
    tip_radius: float | None,
    columns: dict[str, str],
    as_json: bool,
    picture: Path | None,
    **live: Any,
) -> None:
    """Say what is inside an object: its mass, friction and centre of mass, with 90% intervals.

    It pushes the object in the simulator or on a real cell, and needs no training. With PUSHES, a CSV file of tracked
    pushes, it reads those instead.
    """
    from pushsense.agents import MechanicsModel

    from . import probing
    from .pictures import ESTIMATE_PICTURE, prepare_figure

    if picture:
        prepare_figure(picture, ESTIMATE_PICTURE, [pushes_file, outlines, live["objects"], live["cell"]])
    truths: dict[str, dict[str, Any]] = {}
    if pushes_file:
        if any(click.get_current_context().get_parameter_source(option) != ParameterSource.DEFAULT for option in live):
            raise click.UsageError("PUSHES have been made already, so the options for pushing do not go with them.")
        log = options.read_tracked(pushes_file, outlines, tip_radius, columns)
        beliefs = {name: MechanicsModel.belief_from(log, name) for name in log.classes}
    elif outlines or tip_radius is not None or columns:
        raise click.UsageError("--outlines, --tip-radius and --column need a file of PUSHES.")
    else:
        belief, info = _probe(quiet=as_json, **live)
        beliefs, truths = {info["object"] or "object": belief}, {info["object"]: info}

    if as_json:
        click.echo(json.dumps({name: probing.as_data(belief) for name, belief in beliefs.items()}, indent=2))
    else:
        frame = "its outline's frame" if pushes_file else "the arm's frame"
        click.echo(
            "\n\n".join(probing.summary(name, each, frame, truths.get(name, {})) for name, each in beliefs.items())
        )
    if picture:
        from .estimate_picture import save_estimates

        save_estimates(picture, beliefs, truths)
        click.echo(f"Saved {picture}", err=as_json)


def _probe(
    name: str | None,
    objects: Path | None,
    policy: str,
    pushes: int,
    target: str | None,
    precision: float | None,
    blind: bool,
    force_sensor: str | None,
    cell: Path | None,
    enable_motion: bool,
    like: Path | None,
    robot: str | None,
    flange: str | None,
    film: Path | None,
    seed: int | None,
    quiet: bool,
) -> tuple["PropertyBelief", dict[str, Any]]:
    import gymnasium as gym

    from pushsense.agents import MechanicsModel

    from .probing import narrate_probing

    world = options.world_arguments(cell, enable_motion, like, robot, flange)
    if cell and film:
        raise click.UsageError("--cell cannot be filmed.")
    senses = ("look",) if blind else options.senses_of(cell or like, force_sensor)
    animation = options.animation(film)
    arguments: dict[str, Any] = {"aim": "free", "senses": senses, "objects": objects, **world}
    if force_sensor:
        arguments["force_sensor"] = force_sensor
    if name and not objects and not cell:
        arguments["objects"] = [name]
    with gym.make("pushsense/PushHardware-v0" if cell else "pushsense/Probe-v0", **arguments) as env:
        agent = options.find_class("policy", policy)(MechanicsModel(), env, seed, target=target, precision=precision)
        info = narrate_probing(agent, env, name, seed, pushes, animation, quiet)
    if animation:
        click.echo(f"Saved {animation.save()}", err=quiet)
    return agent.belief, info
