"""All that reaches inside kafka-python, and so has to be checked against each of its minor releases."""
