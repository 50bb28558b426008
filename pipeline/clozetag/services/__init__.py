"""What the product runs on: storage, the terminal, Ray and MLflow."""
