"""The Python tests. `docs/development.md` says how to run them and add to them."""
