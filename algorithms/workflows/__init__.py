"""Whole jobs in one dialog."""

from ..framework.base import Group

GROUP = Group("workflows", "0 Workflows")
