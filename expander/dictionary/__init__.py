"""Short forms, their senses, and where they stand in a note."""
