"""Runs every code sample of each page, in order, in one folder. Long commands get options that make them brief."""

import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from pushsense.envs import PushLog
from pushsense.envs.perception import read_depth

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BRIEF_STUDY = "--shuffles 1 --sequences 2 --resamples 0 --workers 1"
BRIEF = {
    "collect real.csv": "",
    "collect simulated.csv --like": "--repeats 1 --workers 1",
    "collect": "--repeats 2 --workers 1",
    "benchmark": f"{BRIEF_STUDY} --no-categories",
    "suite": "--episodes 2 --pushes 1 --baseline Random --workers 1",
    "categorize": f"{BRIEF_STUDY} --model paper -k 3",
    "affordance collect": "--workers 1",
    "affordance study": "--trials 1 --folds 2 --epochs 10 --workers 1",
}


@pytest.fixture
def readers_files(env, tmp_path):
    """What the pages take their reader to have."""
    shutil.copy(ROOT / "examples/own_policy.py", tmp_path)
    trimesh.creation.cylinder(0.035, 0.1).export(tmp_path / "tin.stl")
    env.reset(seed=0, options={"object": "box-brown", "pose": (0.6, 0, 0)})
    depth = np.rint(1000 * env.unwrapped.world.camera.capture().depth()).astype(np.uint16)
    Image.fromarray(depth).save(tmp_path / "depth.png")
    trimesh.PointCloud(read_depth(tmp_path / "depth.png", 525, 525, 319.5, 239.5, 1000)).export(tmp_path / "scene.ply")


def anchors_of(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_every_page_is_in_the_sites_menu():
    listed = re.findall(r"[\w/-]+\.md", (ROOT / "mkdocs.yml").read_text())
    assert sorted(ROOT / "docs" / name for name in listed) == sorted(ROOT.glob("docs/**/*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_samples_run_and_the_links_lead_somewhere(page, command, readers_files, needs):
    text, names = page.read_text(), {}
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            assert anchor in anchors_of(linked)
    if "--cell" in text and "```sh" in text:
        needs(find_spec("pydrake"), "Drake")

    for language, sample in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text):
        if language == "python":
            exec(sample, names)
        elif language == "toml":
            Path(sample.split()[1]).write_text(sample)
        elif language == "csv":
            Path("sample.csv").write_text(sample)
            assert len(PushLog.read("sample.csv")) == sample.count("\n") - 1
        elif language == "sh":
            for line in re.findall(r"(?m)^pushsense (.*)", sample):  # CI itself runs the lines that start with make
                brief = next((options for start, options in BRIEF.items() if line.startswith(start)), "")
                command(*shlex.split(f"{line} {brief}", comments=True))
