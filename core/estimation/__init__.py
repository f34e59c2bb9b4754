"""From maps to figures per plot."""
