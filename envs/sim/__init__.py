"""The simulated world: PyBullet for motion, and a renderer of our own for speed."""
