"""Prints the seconds that MuJoCo takes for a ball's push of a box, and for two colour and depth frames.

It has no arm, noise or perception. time_push.py runs it once for each renderer, which `MUJOCO_GL` names.
"""

import mujoco
from timing import seconds

SPEED, LENGTH = 0.08, 0.052  # m/s and m, as of our slow push
SCENE = """
<mujoco>
  <visual><quality shadowsize="0" offsamples="0"/></visual>
  <worldbody>
    <light pos="0 0 2"/>
    <camera name="side" pos="0 -0.72 0.56" xyaxes="1 0 0 0 0.6 0.8" fovy="49"/>
    <geom type="plane" size="1 1 0.1" friction="0.35"/>
    <body pos="0 0 0.045"><freejoint/><geom type="box" size="0.06 0.04 0.045" mass="0.2" friction="0.35"/></body>
    <body pos="0.02 -0.052 0.03"><joint name="along" type="slide" axis="0 1 0"/><geom size="0.01" mass="1"/></body>
  </worldbody>
  <actuator><velocity joint="along" kv="200"/></actuator>
</mujoco>
"""

model = mujoco.MjModel.from_xml_string(SCENE)
data = mujoco.MjData(model)


def push():
    mujoco.mj_resetData(model, data)
    data.ctrl[0] = SPEED
    mujoco.mj_step(model, data, round(LENGTH / SPEED / model.opt.timestep))


def frame():
    renderer.update_scene(data, "side")
    renderer.disable_depth_rendering()
    renderer.render()
    renderer.enable_depth_rendering()
    renderer.render()


with mujoco.Renderer(model, 480, 640) as renderer:
    taken = seconds(push, 21) + 2 * seconds(frame, 21)
assert data.qpos[1] > LENGTH / 2, "the box was pushed"
print(taken)
