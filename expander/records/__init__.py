"""The record that runs through everything, and the files that hold it."""
