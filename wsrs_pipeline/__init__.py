"""Web-scale reverse substitution as an Apache Beam job."""
