"""`pushsense/Push-v0`."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..common.arrays import Array
from ..common.errors import require_known
from ..common.validation import require_between
from ..robots.camera import Pinhole
from ..robots.force import FORCE_SENSORS
from ..task.env import PushTask, make_aim
from ..task.restoring import Restorable
from ..task.senses import Senses
from ..task.spaces import RENDERING, Observation
from .history import FILM_RATE
from .objects import Objects, read_objects
from .randomization import Randomization
from .render.screen import Screen
from .render.view import View
from .station import Station
from .world import SimWorld

FAINT = 0.3
SPECTATOR = Pinhole.looking(eye=(1.32, -0.98, 0.78), target=(0.42, 0.0, 0.27), focal=640.0)


class PushEnv(PushTask, Restorable):
    """A simulated Kuka pushes one hidden object on a table, while a depth camera watches. One step is one whole push.

    **Actions.** `Discrete(10)`: the positions -1, -0.5, 0, 0.5 and 1 at speed 1, then the same at speed 2. At +1 the
    fingertip is flush with the object's right side, as the pusher sees it. With `continuous=True`, a `Box` on
    [-1, 1]² spans the same range.

    **Observations.** A dictionary:

    - `action` (2,): the position and the speed that were executed.
    - `effect` (4,): `translation_mm`; `rotation_deg`, anticlockwise from above; and `forward_mm` and `right_mm`, along
      and across the push. They are zeros without a reading.
    - `ending`: an `Ending`: 1 if the object toppled, 2 if it left the view, 3 if it did not move, and otherwise 0.
      A fault of the camera or the arm gives 0.
    - `measured`: 1 if the push gave a reading.
    - `pushes` (1,): how many this episode has had; 0 marks a reset.
    - With the sense `look`: `look` (8,), the object's size and shape now, in millimetres, as `look_names` lists them;
      and `look_before`, the same before this push. They are zeros where it was not seen, or is about to be put back.
    - With the sense `force`: `force` (3,), the mean force on the object along the push and to its right, and their
      standard error, in newtons; zeros if nothing was pushed. `last_push.force` has the trace.
    - With `images=True`: `rgb` (480, 640, 3), and `depth` (480, 640) in metres, 0 where there is none. A cell's
      camera may have another size.

    **Free pushes.** With `aim="free"`, as on `Probe-v0`, the action is a `Box` on [-1, 1]⁵: the direction in the arm's
    frame, from -180° to 180°; the position across the object; the height, from the lowest that the tip can go to the
    object's top; the speed, from 0.02 to 0.2 m/s; and the length, from 5 to 80 mm. Without `objects`, each episode has
    a new sealed container. Friction wanders across the table. The observation adds, in metres and radians:

    - `outline` (48, 2): all that has been seen of the object from above, in its own frame, with repeated corners.
    - `pose` and `pose_before` (3,): x, y and yaw of that frame, in the arm's.
    - `turn_seen`: 0 for a round object, whose turn is given as 0.
    - `outline_number` (1,): it rises when the object is put back or lost from view, and so gets a new frame.
    - `line` (5,): x and y of the tip's centre at its first touch and at its end, and its height above the table.
    - `failure`: 0, or which `Failure` it was, counted from 1. An action that cannot be reached moves nothing.
    - With the sense `force`: `force_phases` (4,), as in `Force`.

    `info` then adds `true_mass_kg`, `true_friction`, `true_sliding_force_n` and `true_centre_of_mass_m`.

    **Info.** What an agent must not see: `object`; `failure`, why there was no reading; `put_back`, whether the object
    was set down anew first; and `true_rotation_deg`, `true_forward_mm`, `true_right_mm` and `true_travel_mm`.

    **Rewards and episodes.** The reward is 0, and `gym.make` truncates an episode after 30 pushes. `BeliefWrapper`
    supplies a reward and an end. `reset` stands a random object near home, any way round. It stays where it stops,
    until it topples, is not seen to move, or leaves reach or view. A copy or a pickle is a new env with the same
    arguments.

    Args:
        objects: A catalogue file, `"look-alikes"`, or a list of names of built-in objects; the paper's 16 by default.
        facing: Put the object back before every push, with the same side to the camera.
        continuous: Take actions from the `Box`.
        images: Add `rgb` and `depth` to each observation.
        push: Changes to `PushSettings`, such as `{"length": 0.04}`, in metres and seconds.
        noise: Scales the camera's noise, from 0 (exact images) to 3.
        camera_lag: Seconds from an exposure to its arrival.
        randomize: True varies physics and camera widely between episodes; a mapping changes `Randomization`.
        render_mode: `rgb_array`, or `human` to play each push in a window.
        camera: `kinect` by default, or `stereo` for depth with smeared edges and a wavy error, as from a RealSense.
        robot: `iiwa14` by default, `iiwa7`, `kr6`, or `{"urdf": path, "flange": link}` for any six- or seven-axis arm.
        senses: Any of `look` and `force`. Without them, it is the paper's blind task.
        force_sensor: `wrist`, or `joints` for the arm's own torque sensors. By default a cell's own, or `wrist`.
        aim: `paper`, or `free` as on `Probe-v0`.
        cell: A cell file, whose arm, tool, camera, table and workspace are then simulated.

    Raises:
        InputError: An argument is unknown or out of range, or an object cannot be read or pushed.
    """

    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": RENDERING["render_fps"]}  # noqa: RUF012
    world: SimWorld

    def __init__(
        self,
        objects: Objects = None,
        facing: bool = False,
        continuous: bool = False,
        images: bool = False,
        push: Mapping[str, float] | None = None,
        noise: float = 1.0,
        camera_lag: float = 0.0,
        randomize: bool | Mapping[str, float] = False,
        render_mode: str | None = None,
        camera: str | None = None,
        robot: str | Mapping[str, Any] | None = None,
        senses: Senses = (),
        force_sensor: str | None = None,
        aim: str = "paper",
        cell: str | Path | None = None,
        **unknown: object,
    ) -> None:
        self._keep_arguments(
            unknown,
            objects=objects,
            facing=facing,
            continuous=continuous,
            images=images,
            push=push,
            noise=noise,
            camera_lag=camera_lag,
            randomize=randomize,
            render_mode=render_mode,
            camera=camera,
            robot=robot,
            senses=senses,
            force_sensor=force_sensor,
            aim=aim,
            cell=cell,
        )
        require_between("noise", noise, 0, 3)
        require_between("camera_lag", camera_lag, 0, 0.5, "s")
        station = Station.of(cell, robot, camera, push)
        force_sensor = station.force_sensor if force_sensor is None else force_sensor
        require_known("force sensor", [force_sensor], FORCE_SENSORS)
        settings = station.push
        aiming = make_aim(aim, settings, continuous, facing, senses)
        catalogue = {} if aiming.is_free and objects is None else read_objects(objects)
        randomization = Randomization.of(randomize)
        world = SimWorld(station, catalogue, randomization, noise, camera_lag, force_sensor)
        world.is_probed = aiming.is_free
        if objects is not None:
            for name in world.objects:  # a bad mesh is refused now, not hours into a run
                world.body_of(name)
        super().__init__(world, aiming, settings, facing, images, senses, force_sensor)
        self._screen = Screen(FILM_RATE) if render_mode == "human" else None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self._read_options(options or {})  # a mistake leaves the episode as it is
        self._note_reset(seed, options)
        result = super().reset(options=options)
        if self._screen:
            self.render()
        return result

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        result = super().step(action)
        self._note_step(action)
        if self._screen:
            self._screen.play(self.film())
        return result

    def render(self) -> Any:
        """With `rgb_array`, a spectator's picture (480, 640, 3), uint8. After a push, it shows that push.

        The fingertip is then at the end of its stroke, over a faint copy of the scene as it first touched.
        """
        if self.render_mode is None:
            return None
        if self._screen:
            return self._screen.play([self.picture()])
        if not (self.last_push and self.last_push.stroke):
            return self.picture()
        touch, end = map(self._spectator.rgb, self.world.scenes_of(self.last_push))
        return np.rint(FAINT * touch + (1 - FAINT) * end).astype(np.uint8)

    def picture(self) -> Array:
        """The cell as that spectator sees it now, in any render mode."""
        self._require_reset("env.render()")
        return self._spectator.rgb(self.world.scene())

    def film(self, every: int = 1) -> Iterator[Array]:
        """The last push as pictures (480, 640, 3): 25 for each simulated second, or every n-th of those."""
        self._require_reset("filming a push")
        return map(self._spectator.rgb, self.world.film()[::every])

    def close(self) -> None:
        super().close()
        if self._screen:
            self._screen.close()

    @cached_property
    def _spectator(self) -> View:
        """It stands in the same way to any zone."""
        layout = self.world.station.layout
        x, y = np.mean(layout.zone, axis=1)
        turn = Rotation.from_euler("z", np.arctan2(y, x)).as_matrix()
        eye = SPECTATOR.pose[:3, 3]
        return View(SPECTATOR.moved(turn, turn @ eye - eye), layout)
