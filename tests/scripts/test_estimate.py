"""`pushsense estimate`, and tracked pushes."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from pushsense.agents import MechanicsModel, Model, Pushes
from pushsense.envs import InputError, ObjectSpec, push_along, read_tracked
from pushsense.envs.mechanics.polygons import turned

HEADER = "object,obj_x0_mm,obj_y0_mm,obj_theta0_deg,obj_x1_mm,obj_y1_mm,obj_theta1_deg"
HEADER += ",tip_x0_mm,tip_y0_mm,tip_x1_mm,tip_y1_mm"
CORNERS = ((0, 0), (160, 0), (160, 100), (0, 100))
LOADS = {"left": (0.045, 0.06), "right": (0.11, 0.04)}
OUTLINES = "object,x_mm,y_mm\n" + "".join(f"{name},{x},{y}\n" for name in LOADS for x, y in CORNERS)
TRACKED = ("pushes.csv", "--outlines", "outlines.csv", "--tip-radius", 0.01)


@pytest.fixture(scope="module")
def pushes(tmp_path_factory):
    """From Bullet, with a run-up before each, and a frame at the box's corner."""
    mesh = tmp_path_factory.mktemp("tracked") / "box.stl"
    trimesh.creation.box(bounds=[(0, 0, 0), (0.16, 0.1, 0.05)]).export(mesh)
    rng, lines = np.random.default_rng(0), [HEADER]
    for name, load in LOADS.items():
        spec = ObjectSpec(str(mesh), 1.0, centre_of_mass=(*load, 0.02), up="z")
        for side in np.arange(12) % 4:
            way = turned(np.array([1.0, 0]), side * np.pi / 2)
            start = (0.08, 0.05) + (way[::-1] * rng.uniform(-0.7, 0.7) - way) * (0.08, 0.05) - 0.02 * way
            pose = np.array([0.5, 0.1, rng.uniform(-3, 3)])
            tips = turned(np.array([start, start + 0.05 * way]), pose[2]) + pose[:2]
            after = push_along(spec, pose, (*tips[0], 0.015), (*tips[1], 0.015))
            numbers = np.hstack([np.ravel([pose, after] * np.array([1000, 1000, 180 / np.pi])), 1000 * tips.ravel()])
            lines.append(",".join([name, *(f"{number:.3f}" for number in numbers)]))
    return "\n".join(lines) + "\n"


@pytest.fixture
def files(command, pushes):
    Path("pushes.csv").write_text(pushes)
    Path("outlines.csv").write_text(OUTLINES)


def test_tracked_pushes_give_the_centre_in_the_outlines_frame(command, files):
    found = json.loads(command("estimate", *TRACKED, "--json", "--picture", "inside.png"))
    for name, load in LOADS.items():
        centre = found[name]["centre_of_mass_m"]
        assert centre["value"] == pytest.approx(load, abs=0.006)
        assert (np.array(centre["low"]) < load).all()
        assert (np.array(centre["high"]) > load).all()
        assert "no force" in found[name]["mass_kg"]["note"]
    assert Image.open("inside.png").size == (1100, 700)


def test_files_as_people_save_them_give_the_same(command, files, pushes):
    clean = command("estimate", *TRACKED)
    Path("pushes.csv").write_text(
        "Monday\n\n" + pushes.replace(",", ";").replace(".", ",").replace("obj_", "OBJ_") + "left;;;\n"
    )
    clockwise = "".join(f"{name}\t{x}\t{y}\r\n" for name in LOADS for x, y in (*CORNERS[::-1], CORNERS[-1]))
    Path("outlines.csv").write_text("\ufeffObject\tX_mm\tY_mm\r\n" + clockwise)
    assert command("estimate", *TRACKED) == clean


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("right,", "other,", "no outline of 'right'"),
        ("left,160,0\nleft,160,100", "left,160,100\nleft,160,0", "crosses itself"),
        ("left,160,0", "left,160,", "line 3, column y_mm"),
        ("160", "16000", "in millimetres"),
        ("x_mm", "x", "lacks the columns x_mm"),
    ],
)
def test_a_bad_outline_is_named(files, old, new, cause):
    Path("outlines.csv").write_text(OUTLINES.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_tracked("pushes.csv", "outlines.csv", 0.01)


def test_options_for_pushing_do_not_go_with_a_file(command, files):
    assert "made already" in command("estimate", *TRACKED, "--pushes", 3, fails=True)


def test_a_tip_radius_in_millimetres_is_refused(command, files):
    assert "0 to 0.05 m" in command("estimate", *TRACKED[:-1], 10, fails=True)


def test_a_fitted_model_names_and_can_be_saved(files):
    log = read_tracked("pushes.csv", "outlines.csv", 0.01)
    is_training = np.arange(len(log)) % 12 < 6
    MechanicsModel.fit(log[is_training]).save("model.npz")
    model, test = Model.load("model.npz"), log[~is_training]
    for label in range(2):
        evidence = model.weigh(Pushes.from_log(test[test.labels == label])).sum(axis=0)
        assert model.hypotheses.labels[evidence.argmax()] == label


def test_many_objects_share_their_hypotheses_and_too_many_are_refused(files):
    log = read_tracked("pushes.csv", "outlines.csv", 0.01)[:2]
    logs = [log.renamed({"left": f"box {number}"}) for number in range(61)]
    many = type(log).join([replace(each, effects=each.effects + 0.01 * n) for n, each in enumerate(logs)])
    assert len(MechanicsModel.fit(many[:40]).hypotheses.labels) == 1500
    with pytest.raises(InputError, match="up to 60 objects, and the log has 61"):
        MechanicsModel.fit(many)


def test_benchmark_takes_tracked_pushes(command, files):
    brief = ("--shuffles", 1, "--sequences", 5, "--pushes", 3, "--resamples", 0, "--workers", 1)
    command("benchmark", *TRACKED, "--model", "mechanics", "--out", "study", *brief)
    arms = json.loads(Path("study/results.json").read_text())["arms"]
    assert arms["MechanicsModel / MinEnt"]["accuracy"]["value"][-1] > 0.9


def test_a_study_of_tracked_pushes_is_not_held_to_the_paper_models_limit(command, files, monkeypatch):
    monkeypatch.setattr("pushsense.agents.models.paper.MOST_DISTINCT_ACTIONS", 3)
    brief = ("--shuffles", 1, "--sequences", 2, "--pushes", 2, "--resamples", 0, "--workers", 1, "--out", "study")
    assert "limit of 3" in command("benchmark", *TRACKED, "--model", "paper", *brief, fails=True)
    command("benchmark", *TRACKED, "--model", "mechanics", *brief)
    assert "PaperModel" not in Path("study/report.html").read_text()


def test_the_real_blocks_centre_and_sliding_force(data):
    log = read_tracked(data / "cmu-push/pushes.csv", data / "cmu-push/outlines.csv", 0.001)
    for name in log.classes:
        belief = MechanicsModel.belief_from(log, name)
        assert np.linalg.norm(belief.estimate("centre_of_mass_m").value - 0.05) < 0.01
        assert 4 < belief.estimate("sliding_force_n").value < 5.3


def test_it_estimates_live_and_draws_it(command):
    printed = command("estimate", "--seed", 1, "--pushes", 2, "--picture", "inside.svg", "--film", "inside.gif")
    assert "container, from 2 pushes" in printed
    assert printed.count("truly") == 5
    assert Image.open("inside.gif").n_frames > 20


def test_a_ball_is_reported_in_json(command):
    mass = json.loads(command("estimate", "--object", "ball-red", "--seed", 0, "--json"))["ball-red"]["mass_kg"]
    assert mass["value"] is None
    assert "rolls" in mass["note"]
