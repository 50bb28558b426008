"""The output folder: Parquet tables in parts, with their manifests, journal and lease."""
