"""The `expander` command. Each module parses, calls the library and prints; heavy imports wait until then."""
