"""A whole push, against one frame of PyBullet's own camera."""

from functools import partial

import gymnasium as gym
import numpy as np
from timing import seconds, show

import pushsense.envs  # noqa: F401
from pushsense.envs.sim.bullet import IIWA_FOLDER, Bullet, pybullet
from pushsense.envs.sim.camera import KINECT


def stock_frame(world):
    """The time of `getCameraImage` on the world's scene, seen from its camera."""
    bullet, eye = Bullet(), KINECT.pose[:3, 3]
    slab = bullet.createVisualShape(pybullet.GEOM_BOX, halfExtents=(0.75, 0.7, 0.02))
    bullet.createMultiBody(baseVisualShapeIndex=slab, basePosition=(0.5, 0.2, -0.02))
    shape = bullet.createVisualShape(pybullet.GEOM_MESH, fileName=world.tabletop.body.spec.mesh)
    bullet.createMultiBody(baseVisualShapeIndex=shape, basePosition=(*world.layout.home, 0))
    arm = bullet.loadURDF(str(IIWA_FOLDER / "model.urdf"))
    for joint, angle in enumerate(world.arm.joints()):
        bullet.resetJointState(arm, joint, angle)
    view = pybullet.computeViewMatrix(eye, eye + KINECT.pose[:3, 2], -KINECT.pose[:3, 1])
    projection = pybullet.computeProjectionMatrixFOV(np.degrees(2 * np.arctan(240 / KINECT.fy)), 4 / 3, 0.3, 3)
    return seconds(lambda: bullet.getCameraImage(640, 480, view, projection), 5)


env = gym.make("pushsense/Push-v0")
env.reset(seed=0)
env.step(0)
pushes, frames = [], []
for seed, name in enumerate(env.unwrapped.objects, start=500):
    env.reset(seed=seed, options={"object": name})
    pushes += [seconds(partial(env.step, action)) for action in np.random.default_rng(seed).permutation(20) % 10]
    frames.append(stock_frame(env.unwrapped.world))
show("A whole push, mean over the 16 objects", np.mean(pushes), "a stock frame of the same scene", np.mean(frames))
