"""The ready-made pipelines that `brisktok.implementations` gives."""
