"""`python -m clozetag`."""

from clozetag.cli.main import main

main()
