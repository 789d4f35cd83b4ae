"""A lab's arm, tool, camera, table and workspace. One file serves the simulator, the twin and the real cell."""
