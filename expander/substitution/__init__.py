"""Reverse substitution: turning plain prose into shorthand whose expansions are known."""
