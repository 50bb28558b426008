"""The command line. Each command imports its implementation when called, to keep `--help` fast."""
