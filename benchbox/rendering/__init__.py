"""Leaderboards for the terminal, Markdown, LaTeX, CSV, HTML and figures."""
