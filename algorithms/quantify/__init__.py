"""Figures per plot."""

from ..framework.base import Group

GROUP = Group("quantify", "5 Quantify")
