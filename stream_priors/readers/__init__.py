"""The readers turn a file or a frame into raw counts, before the label rules are applied.

Each format has a module or a folder here. A reader counts a small file at once, and plans splits for a large one.
"""
