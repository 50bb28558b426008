"""The teacher: it reads the types' descriptions, retrieves spans of the raw text, and judges them."""
