"""Running transformers on brisktok. Nothing here imports transformers before the user has."""
