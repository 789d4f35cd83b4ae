"""An arm under ros2_control, and any RGB-D camera, through the `rclpy` of the lab."""
