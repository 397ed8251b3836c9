"""The stages that decide each parameter, and the one loop that runs them."""
