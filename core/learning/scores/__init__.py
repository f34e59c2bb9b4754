"""How well predictions agree with what was observed."""
