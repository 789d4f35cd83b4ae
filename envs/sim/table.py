"""The table, in a Bullet world of its own. Bullet is slow to build either, so both outlast the bodies on them."""

from ..mechanics.pushing import GRAVITY
from .bullet import Bullet, pybullet

CLEARINGS_PER_RESET = 50  # only a reset frees the shapes of bodies that were removed


class Table:
    """An endless plane.

    Attributes:
        id: Bullet's, once it has been cleared.
    """

    def __init__(self) -> None:
        self.bullet = Bullet()
        self._built_as: tuple[float, bool] | None = None
        self._clearings = 0

    def clear(self, height: float, is_soft: bool) -> None:
        """Removes every other body, as one that is only put back keeps solver state.

        `is_soft` says whether the table will be given a stiffness, which Bullet cannot take away again.
        """
        self._clearings += 1
        if self._clearings % CLEARINGS_PER_RESET == 0:
            self.bullet.resetSimulation()
            self._built_as = None
        is_kept = self._built_as == (height, is_soft)
        for body in [self.bullet.getBodyUniqueId(number) for number in range(self.bullet.getNumBodies())]:
            if not (is_kept and body == self.id):
                self.bullet.removeBody(body)
        if not is_kept:
            self._build(height)
            self._built_as = (height, is_soft)

    def _build(self, height: float) -> None:
        self.bullet.setGravity(0, 0, -GRAVITY)
        self.bullet.setPhysicsEngineParameter(enableFileCaching=0, deterministicOverlappingPairs=1)
        plane = self.bullet.createCollisionShape(pybullet.GEOM_PLANE)
        # As a plain rigid body, it gives the solver no coordinates of its own to carry.
        self.id: int = self.bullet.createMultiBody(0, plane, basePosition=(0, 0, height), useMaximalCoordinates=True)
