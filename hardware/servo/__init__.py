"""What our arm drivers share: a servo loop in a process of its own, and the `Arm` interface over it."""
