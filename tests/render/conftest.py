from cli.conftest import pets  # noqa: F401
