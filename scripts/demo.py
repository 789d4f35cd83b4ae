"""`pushsense demo`."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options

if TYPE_CHECKING:
    from .animation import Animation

GROUPS = ("box", "ball", "misc")  # one built-in object is hidden from each, by how its name starts
PROBES = 4


@click.command()
@click.option("--out", type=options.FILE, default="out/demo.gif", help="Where to save the animation.")
@options.seed
def demo(out: Path, seed: int) -> None:
    """Find what is inside a box in the simulator, then train and name hidden objects, and film it all."""
    from .animation import Animation

    animation = Animation(out)
    _probe_a_box(animation, seed)
    _name_objects(animation, seed)
    click.echo(f"\nSaved {animation.save()}")


def _probe_a_box(animation: "Animation", seed: int) -> None:
    import gymnasium as gym

    from pushsense.agents import MechanicsModel, MinEnt

    from .probing import narrate_probing, summary

    click.echo("A sealed box that was never seen before, with no training")
    with gym.make("pushsense/Probe-v0") as env:
        agent = MinEnt(MechanicsModel(), env, seed=seed)
        box_seed = next(each for each in count(seed) if _is_box(env, each))
        info = narrate_probing(agent, env, None, box_seed, PROBES, animation)
        click.echo(summary("The box", agent.belief, "the arm's frame", info))


def _name_objects(animation: "Animation", seed: int) -> None:
    import gymnasium as gym
    import numpy as np

    from pushsense.agents import EffectModel, MinEnt
    from pushsense.envs import PushLog

    from .narration import Narrator

    log = PushLog.builtin()
    click.echo(f"\nTraining on {len(log)} simulated pushes of {len(log.classes)} objects...")
    model = EffectModel.fit(log)
    rng = np.random.default_rng(seed)
    with gym.make("pushsense/Push-v0") as env:
        agent = MinEnt(model, env, seed=seed)
        for number, group in enumerate(GROUPS, start=1):
            click.echo(f"\nHidden object {number} of {len(GROUPS)}")
            members = [name for name in model.classes if name.startswith(group)]
            hidden = str(rng.choice(members))
            episode_seed = int(rng.integers(2**32))
            narrator = Narrator(agent, env, animation)
            narrator.play(hidden, episode_seed, pushes=12)
            narrator.conclude()


def _is_box(env: Any, seed: int) -> bool:
    """Whether this seed's container has four sides, and so eight corners."""
    env.reset(seed=seed)
    return len(env.unwrapped.world.tabletop.body.outline) == 8
