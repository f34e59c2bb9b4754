"""Rasters and plots, made ready."""

from ..framework.base import Group

GROUP = Group("prepare", "1 Prepare")
