"""Draws the scene as a Kinect or a spectator sees it."""
