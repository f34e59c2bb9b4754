"""Cutting an image into segments."""
