"""Measurements of objects."""

from ..framework.base import Group

GROUP = Group("describe", "3 Describe")
