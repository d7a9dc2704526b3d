from scan.conftest import lake, s3, s3_server, state  # noqa: F401
