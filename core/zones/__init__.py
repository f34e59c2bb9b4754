"""Which pixels belong together: segments, or any polygons."""
