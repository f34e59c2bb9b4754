"""Weed density from scored cells."""
