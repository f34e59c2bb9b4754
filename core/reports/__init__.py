"""Figures as JSON, and the HTML page that is drawn from that same JSON."""
