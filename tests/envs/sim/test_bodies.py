"""Users' own objects, from a mesh and a mass."""

import csv

import gymnasium as gym
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from pushsense.envs import InputError, ObjectSpec, push_along
from pushsense.envs.sim.bodies import collision
from pushsense.envs.sim.bodies.body import load_body

SIZE = (0.14, 0.09, 0.05)


def make(folder, mesh, file="thing.stl", keys="mass = 0.2"):
    mesh.export(folder / file)
    (folder / "objects.toml").write_text(f'[thing]\nmesh = "{file}"\n{keys}\n')
    return gym.make("pushsense/Push-v0", objects=folder / "objects.toml")


def body_of(folder, mesh, **options):
    return make(folder, mesh, **options).unwrapped.world.body_of("thing")


def bumpy(mesh, by):
    mesh.vertices += np.random.default_rng(0).normal(0, by, mesh.vertices.shape)
    return mesh


@pytest.mark.parametrize("suffix", ["obj", "STL", "ply", "glb"])
def test_every_format_gives_the_same_body(tmp_path, suffix):
    body = body_of(tmp_path, trimesh.creation.box(bounds=[(1, 1, 0), (1.09, 1.05, 0.14)]), file=f"thing.{suffix}")
    assert np.ptp(body.outline, axis=0) == pytest.approx([0.09, 0.05, 0.14], abs=1e-5)
    assert np.diag(body.inertia) * 12 == pytest.approx(
        [0.05**2 + 0.14**2, 0.09**2 + 0.14**2, 0.09**2 + 0.05**2], rel=1e-3
    )


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_a_mesh_that_is_turned_and_off_centre_rests_on_a_face(tmp_path_factory, seed):
    box = trimesh.creation.box(SIZE)
    box.vertices = Rotation.random(rng=seed).apply(np.array(box.vertices)) + np.array([0.3, -2, 0.7])
    body = body_of(tmp_path_factory.mktemp("turned"), box)
    assert min(abs(2 * body.half_height - side) for side in SIZE) < 1e-4
    assert body.centre_of_mass == pytest.approx([0, 0, 0], abs=1e-4)


def test_scale_and_up_stand_a_mesh_as_asked(tmp_path):
    body = body_of(tmp_path, trimesh.creation.box(np.multiply(SIZE, 1000)), keys='mass = 0.2\nscale = 0.001\nup = "-x"')
    assert body.half_height == pytest.approx(0.07)


def test_a_dense_rough_open_ball_rolls(tmp_path):
    ball = bumpy(trimesh.creation.icosphere(6, 0.04), 0.0002)
    ball.update_faces(ball.triangles_center[:, 2] > -0.037)
    with make(tmp_path, ball, "ball.ply") as env:
        env.reset(seed=0)
        assert env.step(7)[0]["effect"][0] > 100


def test_a_concave_scan_is_touched_where_it_is_seen_and_split_only_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    outline = 0.04 * np.array([(0, 0), (3, 0), (3, 1), (1, 1), (1, 3), (0, 3)])
    corner = trimesh.creation.extrude_triangulation(
        outline, np.array([(0, 1, 2), (0, 2, 3), (0, 3, 4), (0, 4, 5)]), 0.06
    )
    corner.update_faces(corner.face_normals[:, 2] > -0.5)  # a scanner never sees the base
    corner.export(tmp_path / "corner.ply")
    spec = ObjectSpec(str(tmp_path / "corner.ply"), 0.3)
    assert push_along(spec, (0, 0, 0), (0.07, 0.15, 0.02), (0.07, 0.052, 0.02))[:2] == pytest.approx((0, 0), abs=1e-4)
    assert push_along(spec, (0, 0, 0), (0.05 + 0.003, 0.15, 0.02), (0.053, 0.04, 0.02)).y < -0.007

    monkeypatch.setattr(collision.trimesh.decomposition, "convex_decomposition", None)
    assert len(load_body(ObjectSpec(spec.mesh, 0.4)).parts) > 1


@pytest.mark.parametrize(
    ("size", "keys", "cause"),
    [
        ((140, 90, 50), "mass = 0.2", "millimetres, set scale = 0.001"),
        ((0.2, 0.2, 0.01), "mass = 0.2", r"\[thing\].*10 mm high, which is too flat.*key up"),
        ((0.6, 0.4, 0.3), "mass = 0.2", "too large to push"),
        ((0.01, 0.01, 0.01), "mass = 0.2", "too small"),
        (SIZE, "mas = 0.2", "Unknown key 'mas'. Valid: mesh, mass"),
        (SIZE, "", "'mass' is required"),
        (SIZE, "mass = 200", "0.001 to 14 kg"),
        (SIZE, "mass = 0,2", "not valid TOML.*line 3"),
        (SIZE, "mass = 0.2\ncentre_of_mass = [0, 0, 25]", "outside the mesh"),
    ],
)
def test_a_mistake_names_its_cause_and_the_fix(tmp_path, size, keys, cause):
    with pytest.raises(InputError, match=cause):
        make(tmp_path, trimesh.creation.box(size), keys=keys)


def test_a_missing_or_broken_mesh_is_named(tmp_path):
    make(tmp_path, trimesh.creation.box(SIZE), "thing.ply")
    mesh = tmp_path / "thing.ply"
    mesh.write_bytes(mesh.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"thing\.ply is damaged"):
        gym.make("pushsense/Push-v0", objects=tmp_path / "objects.toml")
    mesh.unlink()
    with pytest.raises(InputError, match="there is no file"):
        gym.make("pushsense/Push-v0", objects=tmp_path / "objects.toml")


def test_real_scans_can_be_collected_fitted_and_identified(data, command, tmp_path):
    scans = csv.DictReader((data / "meshes/objects.csv").read_text().splitlines())
    tables = (
        f"[{s['file'][4:-4]}]\nmesh = '{data.resolve()}/meshes/{s['file']}'\nmass = {s['mass_kg']}\n" for s in scans
    )
    (tmp_path / "scans.toml").write_text("".join(tables))
    printed = command("collect", "log.csv", "--objects", "scans.toml", "--repeats", 3, "--workers", 1)
    assert int(printed.split(", ")[1].split()[0]) >= 0.95 * 270
    command("fit", "log.csv")
    printed = command("identify", "model.npz", "--objects", "scans.toml", "--object", "tennis_ball", "--seed", 0)
    assert "ball (" in printed
