"""The working tree beside the latest release, in one run and on the same input. The broker shares their cores."""

ROWS = ("known", "cores", "live", "unknown", "json", "bursts", "history", "commands")
