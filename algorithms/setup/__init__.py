"""Getting started."""

from ..framework.base import Group

GROUP = Group("setup", "6 Set-up")
