"""The simulator, against PyBullet's own camera and stepping, and against MuJoCo and panda-gym."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import panda_gym  # noqa: F401
import pybullet_data
import trimesh
from timing import seconds, show

from pushsense.envs.catalogue import read_catalogue
from pushsense.envs.robots.camera import KINECT
from pushsense.envs.sim.bullet import Bullet, pybullet

IIWA = Path(pybullet_data.getDataPath(), "kuka_iiwa/model.urdf")


def same_scene_frame(world):
    """The time of `getCameraImage` on the world's scene, seen from its camera."""
    bullet, eye = Bullet(), KINECT.pose[:3, 3]
    slab = bullet.createVisualShape(pybullet.GEOM_BOX, halfExtents=(0.75, 0.7, 0.02))
    bullet.createMultiBody(baseVisualShapeIndex=slab, basePosition=(0.5, 0.2, -0.02))
    shape = bullet.createVisualShape(pybullet.GEOM_MESH, fileName=world.tabletop.body.spec.mesh)
    bullet.createMultiBody(baseVisualShapeIndex=shape, basePosition=(*world.layout.home, 0))
    arm = bullet.loadURDF(str(IIWA))
    for joint, angle in enumerate(world.arm.joints()):
        bullet.resetJointState(arm, joint, angle)
    view = pybullet.computeViewMatrix(eye, eye + KINECT.pose[:3, 2], -KINECT.pose[:3, 1])
    projection = pybullet.computeProjectionMatrixFOV(np.degrees(2 * np.arctan(240 / KINECT.fy)), 4 / 3, 0.3, 3)
    return seconds(lambda: bullet.getCameraImage(640, 480, view, projection), 5)


def stock_frame():
    """The frozen baseline: the stock iiwa on the stock plane."""
    bullet = Bullet()
    for path in (IIWA.parents[1] / "plane.urdf", IIWA):
        bullet.loadURDF(str(path))
    view = pybullet.computeViewMatrix((1.5, -1.0, 1.0), (0.3, 0, 0.3), (0, 0, 1))
    projection = pybullet.computeProjectionMatrixFOV(49, 4 / 3, 0.1, 5)
    return seconds(lambda: bullet.getCameraImage(640, 480, view, projection), 21)


def plan(env):
    for seed, name in enumerate(env.unwrapped.objects, start=500):
        yield seed, name, np.random.default_rng(seed).permutation(20) % 10


def episodes(env, act=int):
    """The mean time of a push and of a reset, and the mean simulated seconds of a push."""
    env.reset(seed=0)
    env.step(act(0))
    pushes, resets, lasted = [], [], 0
    for seed, name, actions in plan(env):
        resets.append(seconds(partial(env.reset, seed=seed, options={"object": name}), 3))
        pushes += [seconds(partial(env.step, act(n))) for n in actions]
        lasted += env.unwrapped.world.clock.now()
    return np.mean(pushes), np.mean(resets), lasted / len(pushes)


def inside_bullet(env):
    """The seconds and the steps that a push spends in `stepSimulation`. Those of resets do not count."""
    bullet, spent, kept = env.unwrapped.world.tabletop.bullet, [], []
    step = bullet.stepSimulation

    def timed_step():
        start = time.perf_counter()
        step()
        spent.append(time.perf_counter() - start)

    bullet.stepSimulation = timed_step
    for seed, name, actions in plan(env):
        env.reset(seed=seed, options={"object": name})
        for action in actions:
            spent.clear()
            env.step(action)
            kept.append((sum(spent), len(spent)))
    bullet.stepSimulation = step
    return np.mean(kept, axis=0)


def panda_push(duration):
    env = gym.make("PandaPush-v3", render_width=640, render_height=480).unwrapped
    env.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (round(duration / env.sim.dt), 3))
    return seconds(lambda: ([env.step(action) for action in actions], env.render(), env.render()), 3)


def mujoco_push():
    """On the fastest of its renderers that works here."""
    times = []
    for renderer in ("egl", "osmesa"):
        command = [sys.executable, Path(__file__).with_name("mujoco_peer.py")]
        run = subprocess.run(command, env=os.environ | {"MUJOCO_GL": renderer}, capture_output=True, text=True)
        times += [] if run.returncode else [float(run.stdout)]
    if not times:
        raise SystemExit(f"MuJoCo needs Mesa's EGL or OSMesa:\n{run.stderr}")
    return min(times)


def as_scans(folder):
    """The built-in objects as a scanner would give them: 16,000 triangles, with only a mass."""
    tables = []
    for name, spec in read_catalogue().items():
        mesh = trimesh.load_mesh(spec.mesh, process=False)
        mesh = trimesh.Trimesh(mesh.vertices, mesh.faces)
        while len(mesh.faces) < 16_000:
            mesh = mesh.subdivide(np.argsort(-mesh.area_faces)[: 1 + (16_000 - len(mesh.faces)) // 3])
        mesh.export(folder / f"{name}.ply")
        tables.append(f'[{name}]\nmesh = "{name}.ply"\nmass = {spec.mass}\n')
    (folder / "scans.toml").write_text("".join(tables))
    return folder / "scans.toml"


def against_bullets_camera(env, push, duration):
    if not pybullet.isNumpyEnabled():
        print(
            "This PyBullet was compiled without NumPy, which slows its camera and would flatter us. For those rows:\n"
            "pip install --force-reinstall --no-deps --no-build-isolation --no-cache-dir pybullet"
        )
        return
    world, stock = env.unwrapped.world, stock_frame()
    show("A whole push", push, "a stock frame", stock)
    show("The same", push, "a stock frame of the same scene", same_scene_frame(world))
    show("The same", push, "PandaPush and two frames", panda_push(duration))
    frame = seconds(lambda: ((taken := world.camera.capture()).rgb(), taken.depth()), 51)
    show("A whole noisy RGB-D frame", frame, "a stock frame", stock)
    picture = seconds(lambda: list(env.unwrapped.film())) / len(world.film())
    show("One picture of a film", picture, "a stock frame", stock)


make = partial(gym.make, "pushsense/Push-v0")
env = make()
push, reset, duration = episodes(env)
stepping, steps = inside_bullet(env)
show(f"A whole push ({duration:.1f} simulated s, {steps:.0f} steps)", push, "its own stepSimulation", stepping)
show("The same", push, "MuJoCo's push and two frames", mujoco_push())
show("reset", reset, "a push", push)
against_bullets_camera(env, push, duration)
with tempfile.TemporaryDirectory() as folder:
    show("A push on a 16,000-triangle scan", episodes(make(objects=as_scans(Path(folder))))[0], "built in", push)
show("A push on the KR 6", episodes(make(robot="kr6"))[0], "the iiwa 14", push)
show("A push with images=True", episodes(make(images=True))[0], "without", push)
continuous, *_ = episodes(make(continuous=True), lambda n: np.array([n / 5 - 0.9, n % 3 - 1]))
show("A continuous push", continuous, "discrete", push)
