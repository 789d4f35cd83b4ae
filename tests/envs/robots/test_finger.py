from unittest.mock import Mock

import numpy as np
import pybullet_data
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pushsense.envs import Robot
from pushsense.envs.common.errors import UnsafeMotionError
from pushsense.envs.robots.finger import Finger, Tool
from pushsense.envs.robots.layout import Layout
from pushsense.envs.robots.paths import JOINT_BRAKING, ramp_to_rest
from pushsense.envs.sim.bullet import Bullet

IIWA = Robot.named("iiwa14")
TICK = IIWA.period
TIPS = st.tuples(st.floats(0.46, 0.72), st.floats(-0.25, 0.25), st.floats(0.02, 0.3)).map(np.array)
START = np.array([0.6, 0.0, 0.1])


@pytest.fixture(scope="module")
def stock_arm():
    bullet = Bullet()
    return bullet, bullet.loadURDF(f"{pybullet_data.getDataPath()}/kuka_iiwa/model.urdf")


@given(TIPS)
def test_inverse_kinematics_agrees_with_pybullets_own_arm(stock_arm, tip):
    bullet, arm = stock_arm
    for joint, angle in enumerate(IIWA.upright_joints(tip[None], 0.22)[0]):
        bullet.resetJointState(arm, joint, angle)
    wrist = bullet.getLinkState(arm, 6, computeForwardKinematics=True)[4]
    assert np.subtract(wrist, (0, 0, 0.045 + 0.22)) == pytest.approx(tip, abs=1e-5)


@given(TIPS, TIPS)
def test_routes_stay_on_their_line_and_inside_the_limits(start, end):
    finger = Finger(Mock(), IIWA, Tool(0.22, 0.01), Layout())
    path = finger.route(start, end)
    finger.check(path)
    tips = IIWA.tip_positions(path, 0.22)
    assert tips[-1] == pytest.approx(end)
    assert abs(np.cross(tips - start, end - start)).max() < 1e-9


@pytest.mark.parametrize(
    ("end", "speed", "cause"),
    [
        ((1.2, 0, 0.1), 0.1, "reach"),
        ((0.6, 0.45, 0.1), 0.1, "workspace"),
        ((0.6, 0, 0.005), 0.1, "table"),
        ((0.79, 0, 0.1), 2.0, "speed limit"),
    ],
)
def test_the_arm_gets_none_of_an_unsafe_path(end, speed, cause):
    arm = Mock(**{"set_point.return_value": IIWA.upright_joints(START[None], 0.22)[0]})
    finger = Finger(arm, IIWA, Tool(0.22, 0.01), Layout())
    with pytest.raises(UnsafeMotionError, match=cause):
        finger.follow(finger.stroke(START, np.array(end), speed))
    arm.start.assert_not_called()


@given(st.integers(20, 150))
def test_braking_is_gentle_and_stays_on_the_line(row):
    path = Finger(Mock(), IIWA, Tool(0.22, 0.01), Layout()).stroke(START, np.array([0.6, 0.3, 0.1]), 0.2)
    braked = np.vstack([path[row - 1 : row + 1], ramp := ramp_to_rest(path[row:], TICK), ramp[-1:]])
    assert abs(np.diff(braked, 2, axis=0)).max() / TICK**2 < 1.05 * JOINT_BRAKING
    assert abs(IIWA.tip_positions(braked, 0.22)[:, [0, 2]] - START[[0, 2]]).max() < 1e-5
