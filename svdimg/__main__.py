"""Lets `python -m svdimg` run the command."""

from svdimg.cli.main import main

if __name__ == "__main__":
    main()
