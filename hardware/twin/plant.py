"""The arm, the table and every object as a Drake plant, with Drake's own contact."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydrake import geometry
from pydrake.math import RigidTransform
from pydrake.multibody import tree
from pydrake.multibody.parsing import Parser
from pydrake.multibody.plant import CoulombFriction

from ...envs.robots.finger import Tool
from ...envs.robots.layout import Layout
from ...envs.robots.robot import Robot
from ...envs.sim.bodies.body import FINGER_FRICTION, Body

ROTOR_INERTIA, GEAR_RATIO = 1e-4, 100.0  # without them the wrist is far softer than a real one
TABLE_MODULUS, TABLE_THICKNESS = 1e6, 0.1  # Pa, m
SIDE_STIFFNESS = 1e4  # N/m per kilogram; a stiffer touch chatters, as Drake's friction lags a step
SIDE_DISSIPATION = 10.0  # s/m: a fingertip gives little bounce
# Drake takes the harmonic mean of two coefficients. Against a very rough table, that is twice the object's.
ROUGH = 1e3

Placed = tuple[Any, Any]
"""A pose in a body, and one of Drake's shapes."""


def add_arm(plant: Any, robot: Robot) -> Any:
    """Returns its model instance. The URDF lists its links from the base on."""
    [arm] = Parser(plant).AddModelsFromString(robot.description.bare_urdf(), "urdf")
    joints = [plant.GetJointByName(name, arm) for name in robot.joint_names]
    base = plant.get_body(plant.GetBodyIndices(arm)[0])
    plant.WeldFrames(plant.world_frame(), base.body_frame())
    for name, joint, torque in zip(robot.joint_names, joints, robot.torque_limits, strict=True):
        motor = plant.AddJointActuator(f"motor {name}", joint, torque)
        motor.set_default_rotor_inertia(ROTOR_INERTIA)
        motor.set_default_gear_ratio(GEAR_RATIO)
    return arm


def add_scene(
    plant: Any, scene: Any, arm: Any, robot: Robot, tool: Tool, layout: Layout, bodies: Mapping[str, Body]
) -> dict[str, Any]:
    """Adds the finger, the table and the objects, and returns Drake's body for each object.

    A shape has one friction, so each object has two sets: its base meets only the table, and its side only the finger.
    """
    added, bases, sides = {}, [], []
    for number, (name, body) in enumerate(bodies.items()):
        added[name] = rigid = _add_body(plant, f"object {number}", body)
        bases += _register(plant, rigid, "base", _wheels(body) or _parts(body), _base_material(body))
        side_material = _material(FINGER_FRICTION, SIDE_STIFFNESS * body.spec.mass, SIDE_DISSIPATION)
        sides += _register(plant, rigid, "side", _parts(body), side_material)
    _keep_apart(scene, bases, _add_finger(plant, arm, robot, tool))
    _keep_apart(scene, sides, [_add_table(plant, layout)])
    return added


def _add_body(plant: Any, name: str, body: Body) -> Any:
    moments = body.spec.mass * body.inertia
    central = tree.RotationalInertia(*np.diag(moments), moments[0, 1], moments[0, 2], moments[1, 2])
    inertia = tree.SpatialInertia.MakeFromCentralInertia(body.spec.mass, body.centre_of_mass, central)
    rigid = plant.AddRigidBody("body", plant.AddModelInstance(name), inertia)
    plant.set_gravity_enabled(rigid.model_instance(), False)  # the twin weighs down only the one in use
    return rigid


def _parts(body: Body) -> list[Placed]:
    if not body.parts:
        return [(RigidTransform(), geometry.Sphere(body.half_height))]
    return [(RigidTransform(), geometry.Convex(corners.T, "part")) for corners in body.parts]


def _wheels(body: Body) -> list[Placed]:
    """Those of a lying cylinder; none for anything else."""
    if not body.rolls:
        return []
    return [(RigidTransform([*foot, 0]), geometry.Sphere(body.foot_radius)) for foot in body.feet]


def _base_material(body: Body) -> Any:
    material = _material(body.spec.friction / 2)  # see ROUGH
    if not body.rolls:  # a pressure field under the base; what rolls touches at points
        geometry.AddRigidHydroelasticProperties(material)
    return material


def _register(plant: Any, rigid: Any, name: str, shapes: list[Placed], material: Any) -> list[Any]:
    return [
        plant.RegisterCollisionGeometry(rigid, pose, shape, f"{name} {number}", material)
        for number, (pose, shape) in enumerate(shapes)
    ]


def _keep_apart(scene: Any, these: list[Any], those: list[Any]) -> None:
    sets = geometry.GeometrySet(these), geometry.GeometrySet(those)
    scene.collision_filter_manager().Apply(geometry.CollisionFilterDeclaration().ExcludeBetween(*sets))


def _add_finger(plant: Any, arm: Any, robot: Robot, tool: Tool) -> list[Any]:
    last_link = plant.get_body(plant.GetBodyIndices(arm)[-1])
    flange = RigidTransform(robot.description.flange_in_bare_urdf)
    ball = flange @ RigidTransform([0, 0, tool.length]), geometry.Sphere(tool.tip_radius)
    shaft = flange @ RigidTransform([0, 0, tool.length / 2]), geometry.Capsule(tool.shaft_radius, tool.length)
    return _register(plant, last_link, "finger", [ball, shaft], _material(FINGER_FRICTION))


def _add_table(plant: Any, layout: Layout) -> Any:
    surface, slab = _material(ROUGH), geometry.Box(*np.ptp(layout.table, axis=1), TABLE_THICKNESS)
    geometry.AddCompliantHydroelasticProperties(1.0, TABLE_MODULUS, surface)
    centre = RigidTransform([*np.mean(layout.table, axis=1), layout.table_height - TABLE_THICKNESS / 2])
    return plant.RegisterCollisionGeometry(plant.world_body(), centre, slab, "table", surface)


def _material(friction: float, stiffness: float = 1e5, dissipation: float = 3.0) -> Any:
    properties = geometry.ProximityProperties()
    geometry.AddContactMaterial(properties, dissipation, stiffness, CoulombFriction(friction, friction))
    return properties
