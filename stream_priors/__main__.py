"""Runs the command line for `python -m stream_priors`."""

from stream_priors.cli.main import run

if __name__ == "__main__":
    run()
