"""`pushsense collect`."""

import warnings
from pathlib import Path
from typing import Any

import click

from . import options


@click.command()
@click.argument("out", type=options.FILE)
@click.option("--repeats", default=10, help="Pushes for each object and action; with --active, on average.")
@click.option("--active", is_flag=True, help="Push where the model is least sure, instead of evenly.")
@click.option(
    "--object", "only", multiple=True, metavar="NAME", help="Push only this object; with --cell, any name. Repeatable."
)
@options.objects
@options.facing
@click.option(
    "--push",
    multiple=True,
    callback=options.number_pairs,
    metavar="KEY=VALUE",
    help="A push setting, as in length=0.04.",
)
@click.option("--randomize", is_flag=True, help="Vary physics and camera widely, for a model meant for a real arm.")
@click.option("--camera", type=click.Choice(["kinect", "stereo"]), help="The simulated camera; kinect by default.")
@click.option("--blind", is_flag=True, help="Leave out the look and the force, as the sensorimotor paper does.")
@options.force_sensor
@options.seed
@options.workers
@options.world
@click.option("--frames", type=click.Path(file_okay=False), help="With --cell: keep each push's images in this folder.")
def collect(
    out: Path,
    active: bool,
    blind: bool,
    cell: Path | None,
    enable_motion: bool,
    like: Path | None,
    robot: str | None,
    flange: str | None,
    frames: str | None,
    **arguments: Any,
) -> None:
    """Record pushes in the CSV file OUT, in the simulator or on a real cell.

    Run it again to continue after an interruption, with more --repeats to extend the log, or with other objects to
    add them. An existing log keeps the senses that it has. It says why pushes gave no reading, and fails if none gave
    one.
    """
    from pushsense import envs, hardware
    from pushsense.envs.common.errors import FailedPushWarning
    from pushsense.envs.logs.failures import describe_failures

    arguments |= options.world_arguments(cell, enable_motion, like, robot, flange)
    arguments["senses"] = () if blind else options.senses_of(cell or like, arguments["force_sensor"])
    if arguments["force_sensor"] is None:
        del arguments["force_sensor"]
    if arguments["camera"] is None:
        del arguments["camera"]
    elif cell is not None:
        raise click.UsageError("--camera is for the simulator. With --cell, the cell file names the camera.")
    warnings.simplefilter("ignore", FailedPushWarning)  # it is printed below, without Python's source line
    if active:
        from pushsense.agents import explore_actively

        arguments["planner"] = explore_actively
    if cell is None:
        if frames:
            raise click.UsageError("--frames needs --cell.")
        log = envs.collect(out, progress=True, **arguments)
    else:
        simulator_only = [arguments.pop(name) for name in ("randomize", "workers", "cluster")]
        if any(simulator_only):
            raise click.UsageError("--randomize, --workers and --cluster are for the simulator, not for --cell.")
        log = hardware.collect(out, frames=frames, progress=True, **arguments)
    click.echo(f"{out}: {len(log)} pushes on {len(log.classes)} objects, {log.measured.sum()} with a reading.")
    click.echo(f"Senses: {', '.join(log.senses) or 'none'}.")
    failures = describe_failures(log)
    if failures:
        click.echo(failures)
