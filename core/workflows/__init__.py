"""Whole jobs: training on flights, applying a model, and comparing segmentations."""
