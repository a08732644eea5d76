"""A machine's verdict: a second pure step, from the summaries of its sensors."""
