"""The expander on Apache Beam: a transform, a job over files of notes, and that job's command."""
