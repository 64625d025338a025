"""How often identical arms pass, and how often real gains do, by simulation."""
