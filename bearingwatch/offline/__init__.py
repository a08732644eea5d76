"""`diagnose`: recordings through the agent's core, and the results on standard output."""
