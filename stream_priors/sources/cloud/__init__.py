"""Object stores, through obstore, and web servers, through urllib3."""
