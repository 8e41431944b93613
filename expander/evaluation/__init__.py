"""Scoring expansions against labels, and reporting the result."""
