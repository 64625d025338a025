"""Trains in Slurm jobs. submitit submits and requeues them, and the store is how they report."""
