"""Training the event head."""
