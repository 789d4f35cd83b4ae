import gymnasium as gym
import numpy as np
import psutil
import pytest
import trimesh

from pushsense.envs.catalogue import ObjectSpec, read_catalogue
from pushsense.envs.mechanics.pushing import GRAVITY
from pushsense.envs.sim.bodies.body import load_body
from pushsense.envs.sim.table import CLEARINGS_PER_RESET, Table
from pushsense.envs.sim.tabletop import TICK, Tabletop, Variation

CATALOGUE = read_catalogue()
BALLS = [name for name in CATALOGUE if name.startswith("ball")]


def set_down(name, **variation):
    tabletop = Tabletop(Table(), load_body(CATALOGUE[name]), Variation(**variation))
    tabletop.place(0, 0, 0)
    run(tabletop, 0.2)
    return tabletop


def run(tabletop, seconds, ticks=4):
    for _ in range(round(seconds / TICK / ticks)):
        tabletop.advance(ticks)
    return tabletop.pose()[:3, 3]


def thrown(table, name, height):
    tabletop = Tabletop(table, load_body(CATALOGUE[name]), Variation(), height=height)
    tabletop.place(0, 0, 0.3)
    tabletop.bullet.resetBaseVelocity(tabletop.id, (0.3, 0, 0), (0, 0, 2))
    return run(tabletop, 0.2).tolist()


def test_a_used_table_is_as_good_as_a_new_one():
    cases = [(name, height) for name in ("ball-red", "box-tea", "misc-car") for height in (0.0, 0.1)]
    on_new = [thrown(Table(), *case) for case in cases]
    used = Table()
    for number in np.random.default_rng(0).integers(len(cases), size=CLEARINGS_PER_RESET + 10):
        assert thrown(used, *cases[number]) == on_new[number]
        assert used.bullet.getNumBodies() == 2


@pytest.mark.parametrize("name", CATALOGUE)
def test_an_object_rests_with_the_mass_and_inertia_that_it_was_given(name):
    tabletop, spec = set_down(name, mass=1.5), CATALOGUE[name]
    assert run(tabletop, 2) == pytest.approx([0, 0, tabletop.body.half_height], abs=1e-4)
    mass, _, inertia = tabletop.bullet.getDynamicsInfo(tabletop.id, -1)[:3]
    assert mass == pytest.approx(1.5 * spec.mass)
    assert sorted(inertia) == pytest.approx(np.linalg.eigvalsh(mass * tabletop.body.inertia), rel=1e-3)
    centre = tabletop.bullet.getBasePositionAndOrientation(tabletop.id)[0]
    assert centre[2] == pytest.approx(spec.centre_of_mass[2], abs=3e-4)


def test_a_box_slides_as_far_as_its_friction_says():
    tabletop = set_down("box-blue")
    tabletop.bullet.resetBaseVelocity(tabletop.id, (1, 0, 0))
    assert run(tabletop, 1, ticks=1)[0] == pytest.approx(1 / (2 * CATALOGUE["box-blue"].friction * GRAVITY), rel=0.02)


@pytest.mark.parametrize("name", BALLS)
def test_a_ball_rolls_straight_and_equally_far_in_every_direction(name):
    def roll(degrees, speed):
        tabletop, angle = set_down(name), np.radians(degrees)
        ahead, left = np.array([(np.cos(angle), np.sin(angle), 0), (-np.sin(angle), np.cos(angle), 0)])
        tabletop.bullet.resetBaseVelocity(tabletop.id, speed * ahead, speed / tabletop.body.half_height * left)
        end = run(tabletop, 4)
        assert tabletop.is_still()
        assert abs(end @ left) < 0.02 * end @ ahead
        return end @ ahead

    distance = 0.2**2 / (2 * 5 / 7 * CATALOGUE[name].rolling_resistance * GRAVITY)
    assert [roll(0, 0.2), roll(30, 0.2), roll(45, 0.2), 4 * roll(0, 0.1)] == pytest.approx([distance] * 4, rel=0.05)


def test_a_mug_is_not_its_convex_hull():
    tabletop = set_down("cyl-mugbrown")
    # Both rays come down through the hull: one beside the handle, and one onto it.
    beside, onto = (tabletop.bullet.rayTest((0.032, y, 0.2), (0.032, y, 0.01))[0][0] for y in (0.014, 0))
    assert (beside, onto) == (-1, tabletop.id)


def test_memory_levels_off(env):
    def grown_by(work, times):
        before = psutil.Process().memory_info().rss
        for seed in range(times):
            work(seed)
        return psutil.Process().memory_info().rss - before

    def make_and_close(seed):
        with gym.make("pushsense/Push-v0") as another:
            another.reset(seed=seed)

    for work, times in ((lambda seed: env.reset(seed=seed), 80), (make_and_close, 15)):
        assert min(grown_by(work, times) for _ in range(3)) < 5e6


@pytest.mark.parametrize(("sides", "degrees"), [(16, 0), (32, 90), (200, 35)])
def test_a_cylinder_on_its_side_rolls_as_far_as_its_resistance_says(tmp_path, sides, degrees):
    angle = np.radians(degrees)
    ahead, left = np.array([(np.cos(angle), np.sin(angle), 0), (-np.sin(angle), np.cos(angle), 0)])
    can = trimesh.creation.cylinder(0.033, segment=[-0.06 * left, 0.06 * left], sections=sides)
    can.export(tmp_path / "can.stl")
    spec = ObjectSpec(str(tmp_path / "can.stl"), 0.35, up="z")
    tabletop = Tabletop(Table(), load_body(spec), Variation())
    tabletop.place(0, 0, 0)
    assert abs(run(tabletop, 1)[:2]).max() < 1e-4
    tabletop.bullet.resetBaseVelocity(tabletop.id, 0.2 * ahead, 0.2 / 0.033 * left)
    end = run(tabletop, 4)
    assert tabletop.is_still()
    assert end[:2] == pytest.approx(1.5 * 0.2**2 / (2 * spec.rolling_resistance * GRAVITY) * ahead[:2], abs=0.008)


ARC = np.column_stack([np.cos(np.linspace(0, np.pi / 2, 20)), np.sin(np.linspace(0, np.pi / 2, 20))])


@pytest.mark.parametrize(
    ("profile", "sides", "rolls"),
    [
        ([(0.033, 0), *(0.005 * ARC + (0.028, 0.115))], 48, True),  # a can with a rounded edge
        ([(0.035, 0), *(0.025 * ARC + (0.01, 0.12)), (0.01, 0.18)], 48, True),  # a bottle
        ([(0.03, 0), (0.03, 0.15)], 8, False),
        ([(0.028, 0), (0.038, 0.11)], 48, False),  # a tapered cup
        ([(0.03, 0), (0.001, 0.15)], 48, False),
    ],
)
def test_only_what_lies_on_an_evenly_round_side_rolls(tmp_path, profile, sides, rolls):
    mesh = trimesh.creation.revolve([(0, 0), *profile, (0, profile[-1][1])], sections=sides)
    onto_a_face = trimesh.transformations.rotation_matrix(np.pi / sides, (0, 0, 1))
    mesh.apply_transform(onto_a_face).export(tmp_path / "lying.stl")
    assert load_body(ObjectSpec(str(tmp_path / "lying.stl"), 0.3, up="y")).rolls == rolls
    assert not load_body(ObjectSpec(str(tmp_path / "lying.stl"), 0.3, up="z")).rolls
