"""The ledger for other documents: tables as CSV, Markdown and LaTeX, and figures as SVG."""
