"""From a mesh file and a mass to a body in Bullet."""
