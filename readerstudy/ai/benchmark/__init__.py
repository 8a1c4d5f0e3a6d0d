"""Several models measured on the same held-out patients."""
