"""The output folder: tables, journal, manifest and lease."""
