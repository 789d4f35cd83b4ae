"""The `pushsense` command. Subcommands import the library only when they run, so that help is instant."""

import sys

import click

from .affordance.commands import affordance
from .benchmark import benchmark
from .calibrate import calibrate
from .categorize import categorize
from .cell import cell
from .check import check
from .collect import collect
from .demo import demo
from .estimate import estimate
from .fit import fit
from .identify import identify
from .segment import segment
from .suite import suite
from .twin import twin


@click.group(
    commands=[
        demo,
        collect,
        fit,
        identify,
        estimate,
        suite,
        benchmark,
        categorize,
        segment,
        cell,
        calibrate,
        check,
        twin,
        affordance,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 100},
)
@click.version_option(package_name="pushsense")
def pushsense() -> None:
    """A robot learns what objects are by pushing them."""


def main() -> None:
    """Runs the command, and turns the errors that a user can cause into one line."""
    try:
        pushsense()
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {where}{error.strerror or error}.")
    except Exception as error:
        from pushsense.envs import PushsenseError

        if not isinstance(error, PushsenseError):
            raise
        sys.exit(f"Error: {error}")
