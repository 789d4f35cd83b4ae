"""`pushsense check`."""

from pathlib import Path

import click

from . import options


@click.command()
@click.argument("cell", type=options.FILE)
def check(cell: Path) -> None:
    """Test the link, camera and calibration of CELL, without moving the arm."""
    from pushsense.hardware import check_cell

    findings = check_cell(cell)
    for part, passed, detail in findings:
        click.echo(f"{'ok' if passed else 'FAILED':7}{part:13}{detail}")
    if failed := [finding for finding in findings if not finding.passed]:
        raise click.ClickException(f"The cell is not ready: see {', '.join(finding.part for finding in failed)} above.")
