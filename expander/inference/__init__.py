"""Choosing what each site means."""
