"""When a file's samples were taken: its rate, and its gaps."""
