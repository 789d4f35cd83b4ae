"""An arm is its URDF alone. PyBullet and Drake, which read each file by themselves, are the judges of our reading."""

import json
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pybullet_data
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from pushsense.assets import ROBOTS
from pushsense.envs import InputError, Robot, UnsafeMotionError
from pushsense.envs.robots.finger import Finger, Tool
from pushsense.envs.robots.layout import Layout
from pushsense.envs.robots.link_shapes import link_shapes
from pushsense.envs.robots.paths import line
from pushsense.envs.robots.reach import fitted_layout
from pushsense.envs.sim.bullet import Bullet

TOOL = Tool(0.22, 0.01)
KR6 = (ROBOTS / "kr6.urdf").read_text()
FILES = {
    **{name: (ROBOTS, f"{name}.urdf", "flange") for name in ("iiwa14", "iiwa7", "kr6")},
    "panda": (pybullet_data.getDataPath(), "franka_panda/panda.urdf", "panda_link8"),
    "xarm": (pybullet_data.getDataPath(), "xarm/xarm6_robot.urdf", "link6"),
    "a lab's kr6": (None, "robots/kuka_agilus_support/kr6_r900_sixx.urdf", "tool0"),
    "a lab's iiwa7": (None, "robots/lbr_description/iiwa7.urdf", "lbr_link_ee"),
}


def argument_of(name, request):
    folder, file, flange = FILES[name]
    return {"urdf": str(Path(folder or request.getfixturevalue("data"), file)), "flange": flange}


@pytest.fixture(scope="module", params=FILES)
def arm(request):
    return argument_of(request.param, request)


@pytest.fixture
def changed_kr6(tmp_path):
    def write(*changes):
        text = KR6
        for old, new in changes:
            assert old in text
            text = text.replace(old, new, 1)
        (tmp_path / "arm.urdf").write_text(text)
        return {"urdf": str(tmp_path / "arm.urdf"), "flange": "flange"}

    return write


def without_shapes(file):
    root = etree.parse(file).getroot()
    etree.strip_elements(root, "visual", "collision", "inertial", "transmission", "gazebo", "mimic")
    return etree.tostring(root, encoding="unicode")


def some_angles(robot):
    return np.random.default_rng(0).uniform(robot.lower_limits, robot.upper_limits, (50, len(robot.joint_names)))


def test_forward_kinematics_agrees_with_pybullet(arm, tmp_path):
    robot, bullet = Robot.of(arm), Bullet()
    (tmp_path / "bare.urdf").write_text(without_shapes(arm["urdf"]))
    theirs = bullet.loadURDF(str(tmp_path / "bare.urdf"), useFixedBase=True)
    infos = [bullet.getJointInfo(theirs, number) for number in range(bullet.getNumJoints(theirs))]
    joints, links = ({info[column].decode(): info[0] for info in infos} for column in (1, 12))
    for angles in some_angles(robot):
        for name, angle in zip(robot.joint_names, angles, strict=True):
            bullet.resetJointState(theirs, joints[name], angle)
        place, turn = bullet.getLinkState(theirs, links[arm["flange"]], computeForwardKinematics=True)[4:]
        tip = bullet.multiplyTransforms.func(place, turn, (0, 0, 0.22), (0, 0, 0, 1))[0]
        assert robot.tip_positions(angles[None], 0.22)[0] == pytest.approx(tip, abs=1e-5)


def test_forward_kinematics_agrees_with_drake(arm, needs):
    needs(find_spec("pydrake"), "Drake")
    from pydrake.multibody.parsing import Parser
    from pydrake.multibody.plant import MultibodyPlant

    robot, plant = Robot.of(arm), MultibodyPlant(0.005)
    Parser(plant).AddModelsFromString(without_shapes(arm["urdf"]), "urdf")
    plant.Finalize()
    context = plant.CreateDefaultContext()
    base = plant.GetJointByName(robot.joint_names[0]).parent_body().body_frame()
    for angles in some_angles(robot):
        for name, angle in zip(robot.joint_names, angles, strict=True):
            plant.GetJointByName(name).set_angle(context, angle)
        flange = plant.CalcRelativeTransform(context, base, plant.GetFrameByName(arm["flange"]))
        assert robot.flange_poses(angles[None])[0] == pytest.approx(flange.GetAsMatrix4(), abs=1e-6)


@pytest.mark.parametrize("name", ["kr6", "iiwa7"])
def test_a_built_in_arm_is_the_published_one(name, request):
    ours, theirs = Robot.named(name), Robot.of(argument_of(f"a lab's {name}", request))
    for limits in ("lower_limits", "upper_limits", "speed_limits"):
        assert getattr(ours, limits) == pytest.approx(getattr(theirs, limits))
    assert ours.flange_poses(some_angles(ours)) == pytest.approx(theirs.flange_poses(some_angles(ours)), abs=1e-6)


@given(seed=st.integers(0, 1000))
def test_a_place_gets_the_same_angles_by_any_path_and_the_finger_is_upright(arm, seed):
    robot = Robot.of(arm)
    (x_min, x_max), _ = fitted_layout(robot, TOOL)[0].zone
    start, end = np.random.default_rng(seed).uniform((x_min, -0.15, 0.02), (x_max, 0.15, 0.2), (2, 3))
    tips = line(start, end, 0.2, robot.period)
    path = robot.upright_joints(tips, TOOL.length)
    assert path[-1] == pytest.approx(robot.upright_joints(end[None], TOOL.length)[0], abs=1e-8)
    assert robot.tip_positions(path, TOOL.length) == pytest.approx(tips, abs=1e-8)
    assert robot.flange_poses(path)[:, 2, 2] == pytest.approx(-1)
    assert abs(np.diff(path, axis=0)).max() < 0.02


def test_every_arm_makes_the_iiwas_push(arm, env):
    with gym.make("pushsense/Push-v0", robot=arm) as other:
        assert json.loads(other.spec.to_json())["kwargs"]["robot"] == arm
        for action in (0, 7, 9):
            for either in (env, other):
                either.reset(seed=0, options={"object": "box-brown"})
            (ours, *_, info), (iiwas, *_) = other.step(action), env.step(action)
            assert info["true_travel_mm"] == pytest.approx(50, abs=3)
            assert ours["effect"] == pytest.approx(iiwas["effect"], abs=2)


def test_uneven_limits_hold_at_each_end():
    robot, shoulder = Robot.named("kr6"), np.radians(np.eye(6)[1:2])
    robot.check(-180 * shoulder)
    with pytest.raises(UnsafeMotionError, match="position limit of joint joint_2"):
        robot.check(60 * shoulder)


def finger_of(robot, **layout):
    anywhere = ((-2, 2), (-2, 2))
    return Finger(Mock(), robot, TOOL, Layout(workspace=anywhere, **layout))


@pytest.mark.parametrize(
    ("degrees", "cause"),
    [
        ((0, -50, 95, 0, -45, 0), "singularity"),  # the wrist flips
        ((0, -40, -30, 0, 45, 0), "singularity"),  # the elbow does
        ((0, -10, 75, 0, 25, 0), "table"),
        ((0, -75, 150, 0, 115, 0), "itself"),
    ],
)
def test_a_swing_that_ends_badly_is_refused(degrees, cause):
    finger = finger_of(Robot.named("kr6"))
    path = line(finger.robot.posture.angles, np.radians(degrees), 0.3, 0.005)
    with pytest.raises(UnsafeMotionError, match=cause):
        finger.body.check(path, 0.1, finger.layout.obstacle_ranges)


@given(seed=st.integers(0, 1000))
def test_no_path_that_passes_brings_a_mesh_into_an_obstacle_and_a_clear_one_passes(seed):
    robot, rng = Robot.named("kr6"), np.random.default_rng(seed)
    corner = rng.uniform((0.2, -0.4, 0.1), (0.7, 0.4, 0.9))
    box = np.column_stack([corner, corner + rng.uniform(0.005, 0.2, 3)])
    finger = finger_of(robot, obstacles=(box.tolist(),))
    path = finger.route(np.array([0.6, -0.3, 0.05]), np.array([0.5, 0.0, 0.4]))
    gap = np.inf
    poses = np.array([robot.link_poses(angles) for angles in path[::5]])
    for link, mesh, _ in link_shapes(robot.description, to_draw=False)[1:]:
        points = (
            trimesh.sample.sample_surface(mesh, 300, seed=0)[0] @ poses[:, link, :3, :3].mT
            + poses[:, link, None, :3, 3]
        )
        gap = min(gap, np.linalg.norm(points - points.clip(*box.T), axis=-1).min())
    for share in np.linspace(0, 1, 20):
        tips = robot.tip_positions(path, share * TOOL.length)
        gap = min(gap, np.linalg.norm(tips - tips.clip(*box.T), axis=-1).min())
    if gap < 0.005:
        with pytest.raises(UnsafeMotionError, match="obstacle"):
            finger.check(path)
    elif gap > 0.07:
        finger.check(path)


def test_a_file_as_makers_write_it_is_the_same_arm(changed_kr6, tmp_path, capfd):
    (tmp_path / "meshes").mkdir()
    trimesh.creation.box((100, 100, 100)).export(tmp_path / "meshes/base.dae")
    mesh = '<mesh filename="package://renamed/meshes/base.dae" scale="0.001 0.001 0.001"/>'
    extras = """<ros2_control name="x"/><!-- <xacro:once/> --><transmission name="t"><type>odd</type></transmission>
        <link name="world"/><joint name="stand" type="fixed"><parent link="world"/><child link="link_0"/>
        <origin xyz="1 2 0.7"/></joint><link name="spacer"/><joint name="fix" type="fixed"><parent link="link_2"/>
        <child link="spacer"/><origin xyz="0.4 0 0"/></joint></robot>"""
    arm = changed_kr6(
        ('<cylinder radius="0.14" length="0.21"/>', mesh),
        ('<parent link="link_2"/>', '<parent link="spacer"/>'),
        ('xyz="0.455 0 0" rpy="0 0 0"/><axis', 'xyz="0.055 0 0"/><axis'),
        ('"joint_6" type="revolute"', '"joint_6" type="continuous"'),
        ('<sphere radius="0.062"/>', '<box size="0 0 0"/>'),
        ("</robot>", extras),
    )
    effects = []
    for robot in (arm, "kr6"):
        with gym.make("pushsense/Push-v0", robot=robot) as env:
            env.reset(seed=0, options={"object": "box-brown"})
            effects.append(env.step(1)[0]["effect"])
    assert effects[0] == pytest.approx(effects[1], abs=1)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</robot>", "", "not a valid URDF"),
        ("</robot>", "<xacro:arm/></robot>", "Expand it first"),
        ('<link name="flange"/>', '<link name="tool0"/>', "Valid: .*tool0"),
        ('"joint_4" type="revolute"', '"joint_4" type="fixed"', "5 joints move flange"),
        ('"joint_4" type="revolute"', '"joint_4" type="prismatic"', "joint_4 is not a revolute"),
        ('<parent link="link_0"/>', '<parent link="link_3"/>', "does not lead back to a base"),
        ('<sphere radius="0.062"/>', '<mesh filename="package://gone/a.stl"/>', "names the mesh package://gone/a.stl"),
        ('lower="-3.31612557879" upper="0.78539816340"', 'lower="-3.3" upper="-3.2"', "cannot point its flange"),
        ('lower="-3.31612557879" upper="0.78539816340"', "", "joint_2 needs a limit"),
    ],
)
def test_a_file_that_is_no_such_arm_is_refused(changed_kr6, old, new, cause):
    with pytest.raises(InputError, match=cause):
        gym.make("pushsense/Push-v0", robot=changed_kr6((old, new)))
