"""From pixels to objects."""

from ..framework.base import Group

GROUP = Group("segment", "2 Segment")
