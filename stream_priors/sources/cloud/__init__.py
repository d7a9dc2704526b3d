"""Access to remote files: object stores through obstore, and web servers through urllib3."""
