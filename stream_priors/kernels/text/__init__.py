"""What the readers of text share."""
