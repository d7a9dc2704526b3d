"""What the text formats share: compression, pipes and encodings."""
