"""Catalogues of objects: a TOML table for each."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..assets import CATALOGUE
from .errors import InputError, require_known
from .records import as_vector, from_table, read_toml, require_between


@dataclass(frozen=True)
class ObjectSpec:
    mesh: str
    mass: float
    friction: float = 0.35  # against the table
    centre_of_mass: tuple[float, ...] | None = None  # in the mesh's frame
    collision: str = "hull"
    rolling_resistance: float = 0.02  # of a sphere

    def __post_init__(self) -> None:
        if not isinstance(self.mesh, str):
            raise InputError(f"mesh must be a file name in quotes, not {self.mesh!r}.")
        require_between("mass", self.mass, 0.001, 14, "kg")
        require_between("friction", self.friction, 0.05, 1.5)
        require_between("rolling_resistance", self.rolling_resistance, 0.005, 0.2)
        require_known("collision shape", [self.collision], ("sphere", "hull", "parts"))
        if self.centre_of_mass is not None:
            object.__setattr__(self, "centre_of_mass", tuple(as_vector("centre_of_mass", self.centre_of_mass, 3)))


def read_catalogue(path: str | Path | None = None) -> dict[str, ObjectSpec]:
    """The objects of a catalogue, or the built-in ones, with absolute mesh paths."""
    path = CATALOGUE if path is None else Path(path)
    catalogue = {}
    for name, table in read_toml(path).items():
        spec = from_table(ObjectSpec, table, f"{path}, [{name}]")
        mesh = (path.parent / spec.mesh).resolve()
        if not mesh.is_file():
            raise InputError(f"{path}, [{name}]: there is no file {mesh}. Give mesh relative to the catalogue.")
        catalogue[name] = replace(spec, mesh=str(mesh))
    if not catalogue:
        raise InputError(f"{path} lists no objects. Add a table such as [mug] with mesh and mass.")
    return catalogue
