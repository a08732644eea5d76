"""The loops over all of a look's samples, compiled for the host. Each has a plain definition in numpy, in its test."""
