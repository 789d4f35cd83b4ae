"""The built-in objects and robots, the push logs recorded on them, and two trained models."""

from pathlib import Path

CATALOGUE = Path(__file__).with_name("catalogue.toml")
ROBOTS = Path(__file__).with_name("robots")
PUSH_LOG = Path(__file__).with_name("pushes.csv")
SENSED_LOG = Path(__file__).with_name("pushes-with-senses.csv")
LOOK_ALIKES = Path(__file__).with_name("look-alikes.toml")
LOOK_ALIKE_LOG = Path(__file__).with_name("look-alikes.csv")
LEARNED_POLICY = Path(__file__).with_name("learned.json")
AFFORDANCE_MODEL = Path(__file__).with_name("affordance-model.npz")
