"""`pushsense collect`."""

from pathlib import Path
from typing import Any

import click

from . import options


@click.command()
@click.argument("out", type=options.FILE)
@click.option("--repeats", default=10, help="Pushes for each object and action; with --active, on average.")
@click.option("--active", is_flag=True, help="Push where the model is least sure, instead of evenly.")
@click.option("--object", "only", multiple=True, metavar="NAME", help="Push only this object. Repeatable.")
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
@options.seed
@options.workers
def collect(out: Path, active: bool, **arguments: Any) -> None:
    """Record simulated pushes in the CSV file OUT.

    Run it again to continue after an interruption, or with more --repeats to extend the log.
    """
    from pushsense import envs

    if active:
        from pushsense.agents import explore_actively

        arguments["planner"] = explore_actively
    log = envs.collect(out, progress=True, **arguments)
    click.echo(f"{out}: {len(log)} pushes on {len(log.classes)} objects, {log.measured.sum()} with a reading.")
