"""Run the criteria and `identify` on whole families of graphs. `symid.census` is in `run`."""
