"""`pushsense twin`."""

from pathlib import Path

import click

from . import options


@click.command()
@click.argument("cell_file", metavar="CELL", type=options.FILE)
@options.objects
def twin(cell_file: Path, objects: Path | None) -> None:
    """Run a simulated cell on the URL or the ROS 2 topics of CELL, until Ctrl-C."""
    from pushsense.envs.catalogue import read_catalogue
    from pushsense.envs.cell.tables import IN_PROCESS
    from pushsense.hardware import Cell
    from pushsense.hardware.extras import need

    cell = Cell.read(cell_file)
    if not cell.is_twin or cell.arm.url == IN_PROCESS:
        raise click.ClickException(
            f'{cell_file} must have driver = "twin", and an arm on ROS 2 or a udpm:// url. With memq://, each command '
            "starts its own twin."
        )
    need("pydrake", "twin")
    from pushsense.hardware.twin.ros_twin import RosTwin
    from pushsense.hardware.twin.simulation import Twin, run_in_real_time

    running = (RosTwin if cell.arm.driver == "ros2" else Twin)(cell, read_catalogue(objects))
    click.echo(f"The twin answers at {cell.arm.url or cell.ros2.namespace}")
    run_in_real_time(running.tick)
