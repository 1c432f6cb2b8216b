"""The web app. ``api`` turns requests into library calls, and ``static`` holds the pages."""
