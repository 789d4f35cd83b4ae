"""`pushsense cell`."""

import os
from pathlib import Path
from typing import Any

import click

from . import options


@click.command()
@click.argument("cell_file", metavar="CELL", type=options.FILE)
@options.robot
@click.option(
    "--camera",
    type=click.Choice(["kinect", "realsense", "stereo"]),
    help="A Kinect v1 or a RealSense on USB, or a camera on ROS 2.  [default: stereo]",
)
@click.option("--link", type=click.Choice(["ros2", "lcm"]), help="To the arm.  [default: ros2; for a twin, none]")
@click.option("--twin", is_flag=True, help="Describe a simulated cell, to rehearse on.")
@click.option("--position", type=float, nargs=3, help="Of the camera: x, y and z in metres, in the arm's base frame.")
@click.option("--resolution", type=int, nargs=2, help="Width and height, if not the camera's usual ones.")
@click.option("--picture", type=options.FILE, help="Where to save the drawing.  [default: CELL, ending in .png]")
def cell(cell_file: Path, picture: Path | None, **choices: Any) -> None:
    """Write a first cell file, and draw where its arm can push and what its camera sees.

    If CELL exists, it is only drawn. So edit it, and run this again.
    """
    from pushsense.envs.cell.cell import Cell

    from .cell_picture import save_cell
    from .pictures import CELL_PICTURE, prepare_figure

    picture = picture or cell_file.with_suffix(".png")
    if picture.resolve() == cell_file.resolve():
        raise click.UsageError("CELL is a TOML file, and the picture needs another name.")
    prepare_figure(picture, CELL_PICTURE, [cell_file])
    if not cell_file.exists():
        _write(cell_file, **choices)
        click.echo(f"Saved {cell_file}. Measure your own cell, and correct it.")
    elif any(choices.values()):
        raise click.ClickException(f"{cell_file} exists, and is unchanged. Leave out the options to draw it.")
    for finding in save_cell(picture, Cell.read(cell_file)):
        click.echo(finding)
    click.echo(f"Saved {picture}")


def _write(path: Path, robot: str | None, flange: str | None, camera: str | None, **choices: Any) -> None:
    from pushsense.envs import Robot
    from pushsense.envs.cell.cell import Cell
    from pushsense.envs.cell.first_file import first_cell_file
    from pushsense.envs.common.files import replacing

    named = options.robot_argument(robot, flange)
    if named is None:
        raise click.UsageError(f"There is no {path} yet. Give --robot, to write one.")
    if isinstance(named, str):
        arm = {"model": named}
    else:
        arm = named | {"urdf": Path(os.path.relpath(named["urdf"], path.parent)).as_posix()}
    text = first_cell_file(arm, Robot.of(named), camera or "stereo", **choices)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
        Cell.read(draft)  # a choice that is out of range leaves no file
