"""A world model with one token for each object, and the task with objects that it learns."""
