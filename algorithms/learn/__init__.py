"""Training models, and using them on tables."""

from ..framework.base import Group

GROUP = Group("learn", "4 Learn")
