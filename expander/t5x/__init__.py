"""The route through T5X: its checkpoints, and seqio Tasks over `wsrs` output. None of this needs T5X itself."""
