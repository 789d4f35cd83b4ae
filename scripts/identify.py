"""`pushsense identify`."""

from pathlib import Path
from typing import Any

import click

from . import options


@click.command()
@click.argument("model_file", metavar="[MODEL]", type=options.FILE, required=False)
@click.option("--object", "name", metavar="NAME", help="The object to hide.  [default: one that the model knows]")
@click.option("--policy", default="minent", help="minent, lookahead, random or module:Class.")
@click.option("--confidence", type=click.FloatRange(0, 1), default=0.9, help="Stop once this sure.")
@click.option("--pushes", type=click.IntRange(1, 30), default=12, help="Stop after this many in any case.")
@click.option("--continuous", is_flag=True, help="Choose any position and speed, not only the paper's ten.")
@click.option(
    "--prior",
    multiple=True,
    callback=options.number_pairs,
    metavar="NAME=WEIGHT",
    help="Prior weight of a class; those not named get none. Repeatable.",
)
@click.option("--film", type=options.FILE, help="Save an animation to this GIF file.")
@click.option("--learn", is_flag=True, help="Teach MODEL the object if it is none of the known ones. MODEL may be new.")
@click.option("--name", "new_name", help="With --learn: what to call such an object.  [default: ask, or a number]")
@options.force_sensor
@options.objects
@options.facing
@options.world
@click.option("--seed", type=click.IntRange(0), help="Makes the run repeatable.")
def identify(
    model_file: Path | None,
    name: str | None,
    policy: str,
    confidence: float,
    pushes: int,
    continuous: bool,
    prior: dict[str, float],
    film: Path | None,
    learn: bool,
    new_name: str | None,
    force_sensor: str | None,
    objects: Path | None,
    facing: bool,
    cell: Path | None,
    enable_motion: bool,
    like: Path | None,
    robot: str | None,
    flange: str | None,
    seed: int | None,
) -> None:
    """Look at a hidden object and push it, in the simulator or on a real cell, until it can be named.

    MODEL comes from `fit` or `categorize`, and decides which senses are used. Without it, a blind one is trained on the
    built-in log.
    """
    import gymnasium as gym

    from pushsense.envs import record_lesson
    from pushsense.envs.task.settings import env_options

    from . import learning
    from .hiding import Hiding
    from .narration import Narrator

    world = options.world_arguments(cell, enable_motion, like, robot, flange)
    if cell and film:
        raise click.UsageError("--cell cannot be filmed.")
    if (learn and not model_file) or (new_name is not None and not learn):
        raise click.UsageError("--name needs --learn, and --learn needs a MODEL file to save to.")
    animation = options.animation(film)
    model = _read_model(model_file, learn)
    if model is None and (film or prior):
        raise click.UsageError(f"{model_file} is new, so there is no belief for --film or --prior.")
    if new_name is not None:
        new_name = learning.checked_name(new_name, model.classes if model else ())

    arguments = env_options(model.settings if model else {})  # it pushes as the model was trained
    available = options.senses_of(cell or like, force_sensor)
    arguments["senses"] = [sense for sense in available if model is None or sense in model.senses]
    if facing:
        arguments["facing"] = True
    if force_sensor:
        arguments["force_sensor"] = force_sensor
    env_id = "pushsense/PushHardware-v0" if cell else "pushsense/Push-v0"

    with gym.make(env_id, objects=objects, continuous=continuous, **arguments, **world) as env:
        agent = hiding = lesson = None
        if learn and model and model.settings not in ({}, env.get_wrapper_attr("settings")):
            raise click.UsageError(f"--learn must push as {model_file} was trained: {model.settings}.")
        if model:
            agent = options.find_class("policy", policy)(
                model, env, seed=seed, prior=prior or None, confidence=confidence
            )
        if model and not learn:
            hiding = Hiding(model, env.get_wrapper_attr("objects"))
            name = hiding.choose(name, seed)
            if note := hiding.note(name):
                click.echo(f"Note: {note}", err=True)
        narrator = Narrator(agent, env, animation)
        fewest = learning.CHECKING_PUSHES if learn else 0
        narrator.play(name, seed, max(pushes, fewest), fewest)
        if learn and (agent is None or agent.belief.best is None):
            lesson = record_lesson(env, learning.NAMELESS, narrator.pushes, narrator.follow)
        narrator.conclude()

    if lesson and model_file and (agent is None or agent.belief.best is None):  # the lesson may have changed its mind
        learning.learn(model, lesson, new_name, model_file)
    if hiding and (remark := hiding.remark(narrator.hidden)):
        click.echo(remark)
    if animation:
        click.echo(f"Saved {animation.save()}")


def _read_model(path: Path | None, learn: bool) -> Any:
    """None for one that `--learn` is to start."""
    from pushsense.agents import EffectModel, Model
    from pushsense.envs import PushLog
    from pushsense.envs.common.files import MODEL, prepare_output

    if path is None:
        return EffectModel.fit(PushLog.builtin())
    if not learn:
        return Model.load(path)
    prepare_output(path, MODEL)
    if path.exists():
        return options.read_teachable(path)
    click.echo(f"Note: there is no {path} yet, so it starts with this object.", err=True)
    return None
