"""What a frame is, and its two encodings."""
