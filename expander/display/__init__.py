"""Showing results to people: on a page, in a notebook and on a terminal."""
