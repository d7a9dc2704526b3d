"""From a file or a frame to its raw counts. A reader counts a small file at once, and plans splits for a large one."""
