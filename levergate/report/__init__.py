"""Ledger rows, and the page and text tables that show them."""
