"""What is measured of each zone."""
