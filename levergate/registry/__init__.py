"""Pre-registration: reports/registry.jsonl, and the rules by which a plan may change.

`journal` reads and extends the file, `history` interprets one experiment's entries, and
`registration` decides what a session must add. `terms` and `signature` are what entries hold.
"""
