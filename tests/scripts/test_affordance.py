import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pushsense.agents import AffordanceModel
from pushsense.envs import InputError
from pushsense.envs.affordance import Recordings, collect, fit_line, fit_rigid
from pushsense.envs.robots.camera import KINECT


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    collect(path := tmp_path_factory.mktemp("affordance") / "pushes", seed=1, workers=1)
    return path


@pytest.fixture(scope="module")
def rows(folder):
    return list(csv.DictReader((folder / "pushes.csv").read_text().splitlines()))


def test_the_set_has_the_papers_counts_and_labels_that_make_sense(rows):
    assert Counter(row["pose"] for row in rows) == {"flat": 63, "sideways": 30, "upright": 27}
    assert sorted(Counter(row["object"] for row in rows).values()) == [18, 18, 18, 33, 33]
    assert {(row["push"], row["label"]) for row in rows if row["object"] == "book" and row["push"] != "centre"} == {
        ("left", "right"),
        ("right", "left"),
    }
    assert {row["label"] for row in rows if row["push"] == "top"} == {"topple"}


def test_a_folder_with_files_is_left_alone(folder):
    with pytest.raises(InputError, match="not empty"):
        collect(folder)


def test_the_study_reports_and_its_model_predicts(folder, rows, command):
    quick = ("--trials", 1, "--folds", 2, "--epochs", 50, "--workers", 1)
    assert "unseen objects" in command("affordance", "study", folder, "--out", "out", *quick)
    page, results = Path("out/report.html").read_text(), json.loads(Path("out/results.json").read_text())
    assert all(f"Table {numeral}." in page for numeral in ("III", "IV", "V", "VI", "VII", "VIII"))
    assert all(f"Fig. {number}." in page for number in (2, 4, 8, 9))
    assert "These pushes are simulated" in page
    assert min(results["outcomes"][f"{name} / grounded"]["accuracy"] for name in ("SRNG", "Forest")) > 0.7
    rotation = results["motion_errors"]["rotation_deg"]
    assert rotation["model"] < 0.7 * rotation["median"]

    number = next(number for number, row in enumerate(rows) if row["push"] == "top")
    controls, samples = (
        np.loadtxt(folder / name, delimiter=",", skiprows=1)
        for name in ("control_points.csv", rows[number]["trajectory"])
    )
    transform = fit_rigid(controls[:, :3], controls[:, 3:])
    line = np.array(fit_line(samples @ transform[:3, :3].T + transform[:3, 3]))
    predict = ("affordance", "predict", "out/model.npz", folder / rows[number]["cloud"])
    assert command(*predict, "--push", *line.ravel()).startswith("topple")
    assert "misses" in command(*predict, "--push", *(line + 0.3 * KINECT.pose[2, :3]).ravel(), fails=True)
    command(*predict)
    with Image.open("out/affordances.png") as picture:
        red, green, blue = np.asarray(picture.convert("RGB"), int).transpose(2, 0, 1)
    topples, slides = np.nonzero((red > 200) & (green < 60))[0], np.nonzero((blue > 170) & (red < 50))[0]
    assert np.median(topples) < np.median(slides)


def test_a_map_needs_no_training_and_comes_as_data_and_a_model_needs_no_study(folder, rows, command):
    cloud = folder / next(row["cloud"] for row in rows if row["push"] == "top")
    pushes = json.loads(command("affordance", "predict", cloud, "--json"))
    heights = np.array([KINECT.pose[2, :3] @ push["contact"] for push in pushes])
    topples = np.array([push["label"] == "topple" for push in pushes])
    assert heights[topples].mean() > heights[~topples].mean() + 0.02
    surest = max(pushes, key=lambda push: push["probabilities"]["topple"])
    assert KINECT.pose[2, :3] @ pushes[0]["direction"] == pytest.approx(0, abs=0.02)
    assert sum(pushes[0]["probabilities"].values()) == pytest.approx(1)

    assert "from 120 pushes" in command("affordance", "fit", folder, "--out", "own.npz")
    contact, direction = np.array(surest["contact"]), np.array(surest["direction"])
    line = (*(contact - 0.03 * direction), *(contact + 0.03 * direction))
    assert (
        json.loads(command("affordance", "predict", "own.npz", cloud, "--push", *line, "--json"))["label"] == "topple"
    )
    assert "not an affordance model" in command("affordance", "fit", folder, "--out", cloud, fails=True)


def test_a_labs_own_recordings_need_only_clouds_trajectories_and_labels(folder, rows, tmp_path):
    words = {"slide": "Translate", "left": "Left Rotation", "right": " right rotation"}
    for name in ("control_points.csv", *(row["cloud"] for row in rows[:20])):
        shutil.copy(folder / name, tmp_path)
    for row in rows[:20]:
        text = (folder / row["trajectory"]).read_text().upper().replace(",", ";").replace(".", ",")
        (tmp_path / row["trajectory"]).write_text(f"Tracker export\n{text}")
    index = ["Cloud\tTrajectory\tLabel", *(f"{r['cloud']}\t{r['trajectory']}\t{words[r['label']]}" for r in rows[:20])]
    (tmp_path / "pushes.csv").write_text("\r\n".join(index))
    own = Recordings.read(tmp_path)
    assert (own.labels.tolist(), own.simulated) == ([row["label"] for row in rows[:20]], False)
    prediction = AffordanceModel.fit(own).predict(own.pushes[0])
    assert prediction.label == rows[0]["label"]
    assert np.isnan(prediction.motion).all()

    (tmp_path / "control_points.csv").unlink()
    with pytest.raises(InputError, match=r"pushes\.csv, line 2: .*push"):
        Recordings.read(tmp_path)
