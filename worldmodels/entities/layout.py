"""How an observation lists entities: the pusher, then the pucks, then rows of zeros."""

from itertools import combinations

MOST_PUCKS = 6
SLOTS = 1 + MOST_PUCKS
STATE = 4  # position and velocity in the plane; a puck's position is measured from the pusher
ROLES = 3  # one-hot: the pusher, or a puck of either colour
FEATURES = STATE + ROLES

COLOURS = tuple(puck % 2 for puck in range(MOST_PUCKS))
SAME_COLOUR = tuple(
    (i, j) for i, j in combinations(range(MOST_PUCKS), 2) if COLOURS[i] == COLOURS[j]
)
