"""A simulated grass-clover trial in the layout of Pranga et al. (2024), for examples and tests."""
