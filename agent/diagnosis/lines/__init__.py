"""Search first, name second: the rows of lines in an envelope spectrum, what explains each, and which part it fits."""
