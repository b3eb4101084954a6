"""Races brisktok against other tokenizers. `docs/benchmarks.md` gives the method."""
