"""`pushsense suite`."""

from pathlib import Path
from typing import Any

import click

from . import options


@click.command()
@click.option("--policy", "policies", multiple=True, metavar="MODULE:CLASS", help="A policy of your own. Repeatable.")
@click.option(
    "--task",
    "tasks",
    multiple=True,
    type=click.Choice(["paper", "look-alikes", "inside", "inside-joints"]),
    help="Repeatable.  [default: all]",
)
@click.option("--baseline", "baselines", multiple=True, metavar="NAME", help="Play only this baseline. Repeatable.")
@click.option("--episodes", default=96, help="For each task and policy.")
@click.option("--pushes", default=4, help="In each episode.")
@click.option("--fast", is_flag=True, help="Play the task inside alone, on ProbeFast-v0.")
@click.option("--out", type=options.FOLDER, help="Also write a report into this folder.")
@options.workers
def suite(policies: tuple[str, ...], baselines: tuple[str, ...], out: Path | None, **arguments: Any) -> None:
    """Compare policies in the simulator, on fixed test seeds, and print a table for each task.

    The baselines are Random, FixedSequence, MinEnt, Lookahead, Learned and Oracle.
    """
    from pushsense.agents import run_suite

    from .report.folder import SUITE, prepare_folder
    from .report.suite_page import suite_summary, write_suite

    classes = [options.find_class("policy", name) for name in policies]
    if out:
        prepare_folder(out, SUITE)
    found = run_suite(classes, baselines=baselines or None, progress=True, **arguments)
    click.echo(suite_summary(found))
    if out:
        click.echo(f"Saved {write_suite(found, out)}")
