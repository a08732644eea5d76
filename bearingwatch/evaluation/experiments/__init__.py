"""The experiments on the networks. Each takes entries and a `Bench`, and yields rows of results."""
