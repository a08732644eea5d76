"""How an alarm grows, and what that says of the running time that is left."""
