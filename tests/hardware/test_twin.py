import json

from pushsense.envs import read_catalogue
from pushsense.hardware import Cell


def test_a_request_that_arrives_in_the_middle_of_a_tick_is_served_in_the_next(libraries, write_cell, monkeypatch):
    """Drake steps without the GIL, so a handler that ran then would crash the process."""
    libraries("pydrake")
    from pushsense.hardware.twin.messages import PLACE, SCENE
    from pushsense.hardware.twin.simulation import DrakeLink, Twin

    twin = Twin(Cell.read(write_cell(calibrated=False)), read_catalogue(None))
    link = DrakeLink(twin.lcm, SCENE)

    def ask_for(name):
        link.publish(PLACE, json.dumps({"object": name, "pose": [0.6, 0, 0], "request": name}).encode())

    ask_for("box-tea")
    monkeypatch.setattr(twin, "_apply_forces", lambda _: ask_for("box-blue"))  # which comes just before the step
    for _ in range(10):
        twin.tick()
    _, scene = link.receive(0)[-1]
    assert json.loads(scene)["object"] == "box-blue"


def test_an_agent_pushes_on_a_cell_without_pybullet(write_cell, python):
    printed = python(
        "import sys; sys.modules['pybullet'] = None\n"
        "import gymnasium as gym; from pushsense.agents import MechanicsModel, MinEnt\n"
        f"env = gym.make('pushsense/PushHardware-v0', cell={str(write_cell())!r}, enable_motion=True, aim='free')\n"
        "agent = MinEnt(MechanicsModel(), env, seed=0)\n"
        "agent.observe(env.reset(seed=0, options={'object': 'box-tea'})[0])\n"
        "print(env.step(agent.act())[0]['measured'])"
    )
    assert printed.stdout.split() == ["1"]
