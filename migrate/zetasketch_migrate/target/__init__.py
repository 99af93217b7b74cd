"""The tables that a migration makes, and the way that days get into them."""
