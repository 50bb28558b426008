"""Training the entity head."""
