"""One validated tree of settings, from defaults, a YAML file and overrides."""
