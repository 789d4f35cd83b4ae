"""The simulator as a copy of a lab's cell, and the command that writes a first file."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import tomlkit
import trimesh

from pushsense.assets import ROBOTS
from pushsense.envs import InputError, PushLog
from pushsense.envs.perception.sighting import sight_object
from pushsense.envs.sim.camera import SimFrame
from pushsense.envs.sim.render.props import Prop
from pushsense.hardware import Cell


@pytest.fixture
def cell(command):
    def write(*options, **tables):
        command("cell", "cell.toml", "--robot", "kr6", *options)
        document = tomlkit.parse(Path("cell.toml").read_text())
        for name, changes in tables.items():
            document[name].update(changes)
        Path("cell.toml").write_text(tomlkit.dumps(document))
        return "cell.toml"

    return write


@pytest.mark.parametrize(
    ("position", "resolution"),
    [((0.6, 0.75, 0.6), (1280, 720)), ((1.35, 0.0, 0.6), (848, 480)), ((0.95, -0.3, 1.0), (1920, 1080))],
)
def test_the_simulator_has_the_cells_camera_tool_and_table(cell, position, resolution):
    file = cell(
        "--position", *position, "--resolution", *resolution, table={"height": 0.08}, tool={"tip_radius": 0.008}
    )
    with gym.make("pushsense/Push-v0", cell=file, images=True) as env:
        seen, _ = env.reset(seed=0, options={"object": "box-brown"})
        camera = env.unwrapped.calibration
        assert seen in env.observation_space
        assert seen["depth"].shape == resolution[::-1]
        assert camera.pose[:3, 3] == pytest.approx(position, abs=0.002)
        assert np.median(camera.points(seen["depth"])[seen["depth"] > 0, 2]) == pytest.approx(0.08, abs=0.003)
        assert env.unwrapped.settings["tip_radius_m"] == 0.008
        for action in (1, 8):
            seen, *_, info = env.step(action)
            assert info["true_travel_mm"] == pytest.approx(50, abs=3)
            assert seen["effect"][1] == pytest.approx(info["true_rotation_deg"], abs=3)


def test_a_workspace_may_lie_beside_the_base(cell):
    beside = {"x": [-0.4, 0.4], "y": [-0.82, -0.3], "home": [0.1, -0.6], "park": [0, -0.5, 0.45]}
    beside |= {"zone": [[-0.2, 0.2], [-0.7, -0.5]], "watched": [[-0.6, 0.4], [-1.05, -0.2]]}
    with gym.make(
        "pushsense/Probe-v0", cell=cell("--camera", "kinect", "--position", 0.75, -0.6, 0.6, workspace=beside)
    ) as env:
        env.reset(seed=0)
        seen, *_, info = env.step(np.float32([1, 0, -0.5, 0, 0]))
    assert info["failure"] == ""
    assert seen["pose"][:2] == pytest.approx(info["true_centre_of_mass_m"], abs=0.08)


def test_no_push_brings_a_link_near_a_listed_obstacle_and_one_that_is_seen_is_not_the_object(cell):
    shelf = {"x": [0.55, 0.65], "y": [-0.5, -0.2], "z": [0.3, 0.34]}
    stand = {"x": [0.75, 0.95], "y": [0.2, 0.4], "z": [0, 0.2]}
    with gym.make("pushsense/Push-v0", cell=cell("--camera", "kinect", workspace={"obstacles": [shelf, stand]})) as env:
        env.reset(seed=0, options={"object": "box-tea", "pose": (0.6, 0.1, 0)})
        world = env.unwrapped.world
        (shown, poses), box = world.scene(), trimesh.creation.box(bounds=np.transpose(list(stand.values())))
        scene = (*shown, Prop.of(box, (90, 90, 90))), np.array([*poses, np.eye(4)])
        seen = sight_object(SimFrame(0, world.camera.view, scene, 0, 1.0), world.camera.calibration, world.layout)
        assert seen.shape.centroid[:2] == pytest.approx((0.6, 0.1), abs=0.03)
        assert env.step(2)[0]["measured"]
        env.reset(seed=0, options={"object": "box-tea", "pose": (0.6, -0.1, 0)})
        assert not env.unwrapped.can_push(2)


def test_a_log_remembers_the_cell_that_it_simulated(cell, command):
    file = cell("--camera", "kinect", tool={"tip_radius": 0.008})
    collect = ("collect", "log.csv", "--like", file, "--object", "box-tea", "--blind", "--workers", 1, "--repeats")
    command(*collect, 1)
    assert PushLog.read("log.csv").settings["tip_radius_m"] == 0.008
    Path(file).write_text(Path(file).read_text().replace("height = 0.0", "height = 0.05"))
    before = Path("log.csv").read_bytes()
    command(*collect, 2, fails=True)
    assert Path("log.csv").read_bytes() == before
    with pytest.raises(InputError, match="leave out robot"):
        gym.make("pushsense/Push-v0", cell=file, robot="iiwa7")


def test_the_command_never_replaces_a_cell_file_and_says_what_is_out_of_reach(cell, command):
    file = Path(cell(workspace={"x": [0.3, 1.2], "zone": [[0.5, 1.2], [-0.2, 0.2]]}))
    before = file.read_text()
    assert "exists, and is unchanged" in command("cell", file, "--robot", "iiwa7", fails=True)
    assert 45 < int(command("cell", file).split("reaches ")[1].split("%")[0]) < 60
    assert file.read_text() == before
    assert "120 to 4096" in command("cell", "other.toml", "--robot", "kr6", "--resolution", 1, 1, fails=True)
    assert sorted(path.name for path in Path().iterdir()) == ["cell.png", "cell.toml"]


def test_a_cell_finds_its_urdf_from_its_own_folder(command):
    command("cell", "lab/cell.toml", "--robot", ROBOTS / "iiwa7.urdf", "--flange", "flange")
    assert Cell.read("lab/cell.toml").robot.name == "iiwa7"
