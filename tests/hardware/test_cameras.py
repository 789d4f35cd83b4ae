"""The real drivers on recordings of the simulated scene."""

import ctypes
import sys
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import MagicMock, Mock

import numpy as np
import pytest
from scipy.ndimage import center_of_mass
from scipy.spatial.transform import Rotation

from pushsense.envs import DeviceError
from pushsense.envs.cell.tables import CameraTable
from pushsense.envs.robots.camera import KINECT
from pushsense.hardware import Cell
from pushsense.hardware.cameras.kinect import Kinect
from pushsense.hardware.cameras.realsense import RealSense
from pushsense.hardware.cameras.stream import StoredFrame, StreamCamera
from pushsense.hardware.rig import Rig

FRAMES = 45
KINECT_CALLS = ["init", "num_devices", "open_device", "set_depth_mode", "set_video_mode", "start_depth", "start_video"]


@pytest.fixture(scope="module")
def film(env):
    env.reset(seed=0, options={"object": "box-tea"})
    frames = [env.unwrapped.world.camera.capture() for _ in range(FRAMES)]
    return [(frame.rgb(), np.rint(1000 * frame.depth()).astype("<u2")) for frame in frames]


def assert_recorded(film, rgb, depth):
    assert any(np.array_equal(rgb, colour) for colour, _ in film)
    assert max(np.mean(np.rint(1000 * depth) == millimetres) for _, millimetres in film) > 0.999


def test_the_kinect_driver_reads_fakenect_and_notices_its_end(film, needs, python, tmp_path, monkeypatch):
    library = next(Path("/usr/lib").glob("*/fakenect/libfreenect.so.0.5"), None)
    needs(library, "fakenect 0.5, from Debian's libfreenect-bin")
    files = {}
    for number, (rgb, depth) in enumerate(film):
        files[f"d-{1 + number / 15:f}-{number}.pgm"] = b"P5 640 480 65535\n" + depth.tobytes()
        files[f"r-{1 + number / 15:f}-{number}.ppm"] = b"P6 640 480 255\n" + rgb.tobytes()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "INDEX.txt").write_text("".join(f"{name}\n" for name in files))
    monkeypatch.setenv("FAKENECT_PATH", str(tmp_path))
    monkeypatch.setenv("PUSHSENSE_FREENECT", str(library))
    printed = python(
        "import numpy as np, pushsense.envs\n"
        "from pushsense.hardware.cameras import kinect, stream\n"
        "from pushsense.envs.cell.tables import CameraTable\n"
        "camera = stream.StreamCamera(kinect.Kinect(), CameraTable('kinect'), 2)\n"
        "frame = camera.capture()\n"
        "np.savez('frame', frame.rgb(), frame.depth())\n"
        "try:\n"
        "    while True: camera.capture()\n"
        "except pushsense.envs.DeviceError as error: print(error)"
    )
    assert_recorded(film, *np.load(tmp_path / "frame.npz").values())
    assert "unplugged" in printed.stdout


def realsense_lens(focal=525, distortion=(0, 0, 0, 0, 0)):
    import pyrealsense2 as rs

    lens = rs.intrinsics()
    lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = 640, 480, focal, focal, 319.5, 239.5
    lens.model, lens.coeffs = rs.distortion.inverse_brown_conrady, distortion
    return lens


def realsense_mount(degrees=0.0, baseline=0.0):
    """From the depth sensor to the colour sensor."""
    import pyrealsense2 as rs

    mount = rs.extrinsics()
    mount.rotation = Rotation.from_euler("y", degrees, degrees=True).as_matrix().ravel().tolist()
    mount.translation = [baseline, 0, 0]
    return mount


def record_realsense(path, film, colour_lens, depth_lens, mount):
    import pyrealsense2 as rs

    device, parts = rs.software_device(), []
    for uid, (kind, form, size, lens) in enumerate(
        ((rs.stream.color, rs.format.rgb8, 3, colour_lens), (rs.stream.depth, rs.format.z16, 2, depth_lens))
    ):
        sensor, stream = device.add_sensor(str(kind)), rs.video_stream()
        stream.type, stream.fmt, stream.bpp, stream.uid, stream.intrinsics = kind, form, size, uid, lens
        stream.width, stream.height, stream.fps, stream.index = 640, 480, 30, 0
        parts.append((sensor, sensor.add_video_stream(stream, True), size))
    sensor.add_read_only_option(rs.option.depth_units, 0.001)
    sensor.add_read_only_option(rs.option.stereo_baseline, 75)
    parts[1][1].register_extrinsics_to(parts[0][1], mount)
    recorder, queue = rs.recorder(str(path), device), rs.frame_queue(2 * FRAMES)
    for sensor, profile, _ in parts:
        sensor.open(profile)
        sensor.start(queue)
    for number, images in enumerate(film):
        for (sensor, profile, size), image in zip(parts, images, strict=True):
            frame = rs.software_video_frame()
            frame.pixels, frame.bpp, frame.stride, frame.depth_units = image, size, 640 * size, 0.001
            frame.timestamp, frame.domain, frame.frame_number = (
                1000 * time.time(),
                rs.timestamp_domain.system_time,
                number,
            )
            frame.profile = profile.as_video_stream_profile()
            sensor.on_video_frame(frame)
        time.sleep(1 / 30)
    for sensor, *_ in parts:
        sensor.stop()
        sensor.close()
    del recorder


def test_the_realsense_driver_reads_a_recording_and_notices_its_end(film, libraries, tmp_path):
    libraries("pyrealsense2")
    record_realsense(tmp_path / "scene.db3", film, realsense_lens(), realsense_lens(), realsense_mount())
    settings = CameraTable("realsense", recording=str(tmp_path / "scene.db3"))
    camera = StreamCamera(RealSense(settings), settings, 0.5)
    frame = camera.capture()
    assert (camera.calibration.fx, camera.calibration.cx) == (525, 319.5)
    assert_recorded(film, frame.rgb(), frame.depth())
    with pytest.raises(DeviceError, match="frozen"):
        for _ in film:
            camera.capture()
    camera.close()


D455 = [-0.057, 0.068, 0.0005, 0.0006, -0.022]


DOTS = np.array([(60, 50), (580, 60), (100, 420), (560, 400)])  # as an ideal colour camera shows them, 0.8 m away


def film_dots(colour_lens, depth_lens, mount):
    """As librealsense itself projects them."""
    import pyrealsense2 as rs

    def blobs(lens, points):
        rows, columns = np.indices((480, 640))
        pixels = [rs.rs2_project_point_to_pixel(lens, point) for point in points]
        return np.array([np.hypot(columns - x, rows - y) < 7 * lens.fx / 525 for x, y in pixels])

    in_colour = 0.8 * np.column_stack([(DOTS - (319.5, 239.5)) / 525, np.ones(len(DOTS))])
    origin, *ends = (rs.rs2_transform_point_to_point(mount, point) for point in np.eye(4, 3, k=-1).tolist())
    in_depth = (in_colour - origin) @ np.linalg.inv(np.subtract(ends, origin))
    colour = np.dstack([200 * blobs(colour_lens, in_colour.tolist()).any(axis=0)] * 3).astype(np.uint8)
    millimetres = 1000 * in_depth[:, 2, None, None] * blobs(depth_lens, in_depth.tolist())
    depth = np.where(millimetres.any(axis=0), millimetres.max(axis=0), 1200).astype("<u2")
    return [(colour + number % 2, depth + number % 2) for number in range(FRAMES)]


def assert_undistorted(frame):
    for column, row in DOTS:
        window = np.s_[row - 15 : row + 16, column - 15 : column + 16]
        assert center_of_mass(frame.rgb(window)[..., 0] > 100) == pytest.approx((15, 15), abs=0.4)
        assert center_of_mass(abs(frame.depth(window) - 0.8) < 0.003) == pytest.approx((15, 15), abs=0.6)


def test_a_realsenses_colour_is_undistorted_and_its_depth_registered_to_that(libraries, write_cell, tmp_path):
    libraries("pyrealsense2")
    d455 = realsense_lens(distortion=D455), realsense_lens(focal=385), realsense_mount(degrees=0.5, baseline=-0.059)
    record_realsense(tmp_path / "dots.db3", film_dots(*d455), *d455)
    cell = write_cell(('driver = "twin"', 'driver = "realsense"\nrecording = "dots.db3"'), calibrated=False)
    with closing(Rig(Cell.read(cell))) as rig:
        frame = rig.camera.capture()
    assert_undistorted(frame)
    assert (frame.depth()[250:350] > 0).all()


def test_the_cell_files_distortion_is_taken_out_of_any_other_camera(libraries, write_cell):
    libraries("pyrealsense2")
    lens = realsense_lens(distortion=D455)
    rgb, millimetres = film_dots(lens, lens, realsense_mount())[0]
    camera = Mock(calibration=KINECT, capture=lambda: StoredFrame(0, rgb, millimetres / np.float32(1000)))
    cell = Cell.read(write_cell(("[camera]", f"[camera]\ndistortion = {D455}"), calibrated=False))
    assert_undistorted(Rig(cell, camera=lambda _: camera).camera.capture())


@pytest.mark.parametrize("jump", [1.0, -1.0])
@pytest.mark.parametrize("lasting", [1, 3, 1000])
def test_a_jump_of_a_realsenses_clock_is_soon_forgotten(monkeypatch, jump, lasting):
    """On a stand-in for the pipeline, since a recording is played at the pace of its stamps."""
    rs, clock, frames = MagicMock(), Mock(), MagicMock()
    frames.__iter__ = lambda _: iter([Mock(get_timestamp=lambda: 1000 * stamp)])
    frames.get_color_frame().get_data.return_value = np.zeros((1, 1, 3), np.uint8)
    frames.get_depth_frame().get_data.return_value = np.zeros((1, 1), np.uint16)
    rs.pipeline().try_wait_for_frames.return_value = True, frames
    profile = rs.pipeline().start()
    profile.get_device().first_depth_sensor().get_depth_scale.return_value = 0.001
    profile.get_stream().get_extrinsics_to.return_value = Mock(rotation=np.eye(3).ravel(), translation=[0, 0, 0])
    lens = Mock(fx=1.0, fy=1.0, ppx=0.0, ppy=0.0, width=1, height=1, coeffs=[0] * 5)
    profile.get_stream().as_video_stream_profile().get_intrinsics.return_value = lens
    monkeypatch.setitem(sys.modules, "pyrealsense2", rs)
    monkeypatch.setattr("pushsense.hardware.cameras.realsense.time", clock)
    source, errors = RealSense(CameraTable("realsense", recording="any")), []
    for number in range(60):
        queued = 0.025 * (number == 50)
        clock.monotonic.return_value = number / 30 + queued
        stamp = 5000 + number / 30 + jump * (20 <= number < 20 + lasting)
        errors.append(source.read()[0] - number / 30)
    assert max(errors) < 1e-6  # no frame passes for newer than it is
    assert np.sum(np.array(errors) < -1e-6) <= (1 if lasting == 1 else 7)


def test_an_interrupted_wait_for_the_kinect_is_no_fault(monkeypatch):
    library = Mock(**{f"freenect_{name}.return_value": 1 for name in KINECT_CALLS})
    library.freenect_process_events_timeout.side_effect = [-10, -4]
    monkeypatch.setattr(ctypes, "CDLL", lambda _: library)
    kinect = Kinect()
    assert kinect.read() is None
    with pytest.raises(DeviceError, match="gave -4"):
        kinect.read()


class Source:
    lens, silence = (525.0, 525.0, 319.5, 239.5), ""

    def __init__(self, film, delay=0.0, frozen=False):
        self.film, self.delay, self.frozen, self.count = film, delay, frozen, 0

    def read(self):
        time.sleep(0.01)
        self.count += not self.frozen
        rgb, depth = self.film[self.count % FRAMES]
        return time.monotonic() - self.delay, rgb, depth / 1000

    def close(self):
        pass


def test_a_frame_from_before_the_call_is_refused(film):
    camera = StreamCamera(Source(film, delay=0.1), CameraTable("kinect"), 2)
    camera.capture()
    asked = time.monotonic()
    assert camera.capture().time >= asked
    assert time.monotonic() - asked >= 0.16
    camera.close()


def test_the_same_picture_under_a_new_time_counts_as_frozen(film):
    camera = StreamCamera(source := Source(film), CameraTable("kinect"), 0.3)
    camera.capture()
    source.frozen = True
    with pytest.raises(DeviceError, match="frozen"):
        camera.capture()
    camera.close()
