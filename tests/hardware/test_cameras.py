"""The real drivers on recordings of the simulated scene."""

import time
from pathlib import Path

import numpy as np
import pytest

from pushsense.envs import DeviceError
from pushsense.hardware.cameras.realsense import RealSense
from pushsense.hardware.cameras.stream import StreamCamera
from pushsense.hardware.cell import CameraTable

FRAMES = 45


@pytest.fixture(scope="module")
def film(env):
    env.reset(seed=0, options={"object": "box-tea"})
    frames = [env.unwrapped.world.camera.capture() for _ in range(FRAMES)]
    return [(frame.rgb(), np.rint(1000 * frame.depth()).astype("<u2")) for frame in frames]


def assert_recorded(film, rgb, depth, share=0.999):
    assert any(np.array_equal(rgb, colour) for colour, _ in film)
    assert max(np.mean(np.rint(1000 * depth) == millimetres) for _, millimetres in film) > share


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
        "from pushsense.hardware.cell import CameraTable\n"
        "camera = stream.StreamCamera(kinect.Kinect(), CameraTable('kinect'), 2)\n"
        "frame = camera.capture()\n"
        "np.savez('frame', frame.rgb(), frame.depth())\n"
        "try:\n"
        "    while True: camera.capture()\n"
        "except pushsense.envs.DeviceError as error: print(error)"
    )
    assert_recorded(film, *np.load(tmp_path / "frame.npz").values())
    assert "unplugged" in printed.stdout


def record_realsense(path, film):
    import pyrealsense2 as rs

    lens, device, parts = rs.intrinsics(), rs.software_device(), []
    lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = 640, 480, 525, 525, 319.5, 239.5
    for uid, (kind, form, size) in enumerate(
        ((rs.stream.color, rs.format.rgb8, 3), (rs.stream.depth, rs.format.z16, 2))
    ):
        sensor, stream = device.add_sensor(str(kind)), rs.video_stream()
        stream.type, stream.fmt, stream.bpp, stream.uid, stream.intrinsics = kind, form, size, uid, lens
        stream.width, stream.height, stream.fps, stream.index = 640, 480, 30, 0
        parts.append((sensor, sensor.add_video_stream(stream, True), size))
    sensor.add_read_only_option(rs.option.depth_units, 0.001)
    sensor.add_read_only_option(rs.option.stereo_baseline, 75)
    same_place = rs.extrinsics()
    same_place.rotation, same_place.translation = np.eye(3).ravel().tolist(), [0, 0, 0]
    parts[1][1].register_extrinsics_to(parts[0][1], same_place)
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
    record_realsense(tmp_path / "scene.db3", film)
    camera = StreamCamera(RealSense(recording=str(tmp_path / "scene.db3")), CameraTable("realsense"), 0.5)
    frame = camera.capture()
    assert (camera.calibration.fx, camera.calibration.cx) == (525, 319.5)
    assert_recorded(film, frame.rgb(), frame.depth(), 0.95)  # aligning resamples the depth
    with pytest.raises(DeviceError, match="frozen"):
        for _ in film:
            camera.capture()
    camera.close()


class Source:
    lens = (525.0, 525.0, 319.5, 239.5)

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
