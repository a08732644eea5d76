"""What a person runs: the command line, offline diagnosis, teaching and the evaluations."""
