"""Real time."""

import time


class WallClock:
    now = staticmethod(time.monotonic)
    sleep = staticmethod(time.sleep)
