"""`pushsense fit`."""

from pathlib import Path

import click

from . import options


@click.command()
@options.log
@click.option("--out", type=options.FILE, default="model.npz", help="Where to save the model.")
@click.option("--model", type=click.Choice(["effect", "paper"]), default="effect", help="Ours, or the paper's.")
def fit(log_file: Path | None, columns: dict[str, str], effects: tuple[str, ...], out: Path, model: str) -> None:
    """Train a model on the push log LOG, or on the built-in one, and save it."""
    from tqdm import tqdm

    if out.suffix.lower() == ".csv" or (log_file and out.resolve() == log_file.resolve()):
        raise click.ClickException(
            f"{out} looks like a push log. Save the model under another name, such as model.npz."
        )
    log = options.read_log(log_file, columns)
    with tqdm(total=len(log), unit="push", desc="Fitting", leave=False, disable=None) as bar:
        fitted = options.find_class("model", model).fit(log, effects or None)
        bar.update(len(log))
    fitted.save(out)
    click.echo(f"{out}: {type(fitted).__name__} of {len(fitted.classes)} objects, from {log.measured.sum()} pushes.")
    if redundant := getattr(fitted, "redundant_effects", ()):
        click.echo(f"Not counted, as it follows from the other effects: {', '.join(redundant)}.")
