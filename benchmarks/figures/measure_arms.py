"""Pushes and models on other arms and cameras, for docs/arms.md."""

from measure_push import survey
from measuring import OUT, after, play, row

from pushsense.agents import EffectModel
from pushsense.envs import PushLog, Robot, collect
from pushsense.envs.cell.first_file import first_cell_file

CAMERAS = {
    "Stereo, 1280 × 720, on the other side": ("stereo", (0.6, 0.75, 0.6), None),
    "Kinect, facing the arm": ("kinect", (1.35, 0.0, 0.6), None),
    "Kinect, 320 × 240": ("kinect", None, (320, 240)),
    "Kinect, 70° above the table": ("kinect", (0.8, -0.3, 1.0), None),
}

if __name__ == "__main__":
    model = EffectModel.fit(PushLog.builtin())
    row("arm", "readings", "right after 1, 2, 3, 4 and 12 pushes")
    for name in ("iiwa14", "iiwa7", "kr6"):
        fresh = collect(OUT / f"arm-{name}.csv", 12, seed=170, robot=name)
        row(name, f"{fresh.measured.mean():.1%}", after(play(model, fresh).right.mean(axis=0), form=".1f"))

    row("", "pushes", "moved and read", "worst object", "travel within 3 mm", "worst (mm)", "box turn, 95% (deg)")
    for title, (camera, position, resolution) in CAMERAS.items():
        text = first_cell_file({"model": "kr6"}, Robot.named("kr6"), camera, None, True, position, resolution)
        (OUT / "cell.toml").write_text(text)
        survey(title, 1, cell=OUT / "cell.toml")
