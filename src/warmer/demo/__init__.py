"""Generated samples, and a tour of both jobs that needs no files and no network."""
