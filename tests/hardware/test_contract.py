"""One suite for both worlds. The hardware env runs on the Drake twin: in this process, and over DDS."""

import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.utils.passive_env_checker import env_render_passive_checker

from pushsense.agents import BeliefWrapper, EffectModel, MinEnt
from pushsense.envs import DeviceError, InputError, UnsafeMotionError

HARDWARE = "pushsense/PushHardware-v0"


@pytest.fixture(params=["simulator", "hardware"])
def make(request):
    if request.param == "simulator":
        return lambda **options: gym.make("pushsense/Push-v0", **options)
    cell = request.getfixturevalue("twin_cell")
    return lambda **options: gym.make(HARDWARE, cell=cell, enable_motion=True, **options)


def test_spaces_names_and_info_are_the_same(make):
    options = {"continuous": True, "images": True, "facing": True, "push": {"length": 0.04}}
    with make(**options) as env, gym.make("pushsense/Push-v0", **options) as reference:
        assert (env.action_space, env.observation_space) == (reference.action_space, reference.observation_space)
        for name in ("action_names", "effect_names", "settings", "objects"):
            assert getattr(env.unwrapped, name) == getattr(reference.unwrapped, name)
        kinds = {key: type(value) for key, value in reference.reset(seed=0)[1].items()}
        for seen, *_, info in (env.reset(seed=0, options={"object": "box-tea"}), env.step(np.float32([0, 0]))):
            assert seen in env.observation_space
            assert {key: type(value) for key, value in info.items()} == kinds
        assert seen["effect"][2] == pytest.approx(40, abs=4)


def test_mistakes_get_the_same_errors_and_stop_nothing(make):
    with pytest.raises(InputError, match=r"Unknown argument 'facin'\. Valid: .*facing"):
        make(facin=True)
    with make().unwrapped as env:
        with pytest.raises(gym.error.ResetNeeded):
            env.step(0)
        for options, cause in (
            ({"object": "tea"}, "box-tea"),
            ({"thing": 1}, "object, pose"),
            ({"pose": (2, 0, 0)}, "zone"),
        ):
            with pytest.raises(InputError, match=cause):
                env.reset(options=options)
        env.reset(seed=0, options={"object": "box-blue"})
        with pytest.raises(InputError, match="0 to 9"):
            env.step(10)
        assert env.step(7)[0]["measured"]


def test_the_readmes_loop_names_the_object(make, log):
    # One of each family. Among look-alikes, the timing of DDS messages can tip the answer.
    objects = ["ball-red", "box-blue", "cyl-coffee", "misc-siba"]
    model = EffectModel.fit(log[np.isin(log.objects, objects)])
    with make(objects=objects) as env:
        agent = MinEnt(model, env, seed=0)
        env.reset(seed=0, options={"object": "misc-siba"})
        for _ in range(8):
            agent.observe(env.step(agent.act())[0])
            if agent.done:
                break
    assert agent.done
    assert agent.belief.best == "misc-siba"


def test_the_hardware_env_passes_the_gymnasium_checker(twin_cell):
    env = gym.make(HARDWARE, cell=twin_cell, enable_motion=True, objects=["box-tea"], render_mode="rgb_array")
    with env, warnings.catch_warnings(action="error"):
        # The checker would open a second env to render, and an arm takes only one sender.
        check_env(env.unwrapped, skip_render_check=True)
        env_render_passive_checker(env.unwrapped)


def test_making_the_env_opens_nothing_and_only_enabled_motion_sends_commands(twin_cell):
    from pushsense.hardware.twin.simulation import DrakeLink

    env = gym.make(HARDWARE, cell=twin_cell).unwrapped
    assert not env.rig.connected
    assert pickle.loads(pickle.dumps(env)).action_space == env.action_space
    commands = DrakeLink(env.rig.driver.clock.peer.lcm, "IIWA_COMMAND")
    env.reset(seed=0)
    with pytest.raises(UnsafeMotionError, match="enable_motion=True"):
        env.step(0)
    assert commands.receive(0) == []
    with pytest.raises(DeviceError, match="cannot be copied"):
        pickle.dumps(env)
    with pytest.raises(InputError, match="True or False"):
        gym.make(HARDWARE, cell=twin_cell, enable_motion="False")


def test_a_vector_wrapper_opens_nothing_as_it_would_restart_the_arm_unasked(twin_cell, model):
    with pytest.raises(InputError, match="Wrap each env"):
        BeliefWrapper(gym.make_vec(HARDWARE, 1, "sync", cell=twin_cell), model)


def test_an_object_is_placed_by_the_callback_with_the_arm_parked(twin_cell):
    def place(*where):
        tips.append(rig.finger.measured())
        rig.driver.place(*where)

    with gym.make(HARDWARE, cell=twin_cell, enable_motion=True, facing=True, place=place) as env:
        rig, tips = env.unwrapped.rig, []
        rig.finger.follow(rig.finger.route(rig.finger.commanded(), np.array([0.6, 0.2, 0.05])))  # as a fault leaves it
        env.reset(seed=0, options={"object": "box-tea"})
        env.step(7)
        env.step(7)
    np.testing.assert_allclose(tips, [(0.5, 0, 0.45)] * 2, atol=0.001)
