"""World-model agents in JAX, and the contract through which a lever changes them."""

import os

from worldmodels.agent import TDMPC2
from worldmodels.coefficients import static
from worldmodels.config import Config
from worldmodels.entities.agent import EntityGraph, FlatControl
from worldmodels.entities.model import EntityModel
from worldmodels.entropy import structural_entropy
from worldmodels.lever import Lever, Own, Planner, Rollout, Trained, Transition, diagnostic
from worldmodels.model import Model
from worldmodels.profiles import DENSE, MORE_OBJECTS, OBJECTS, PANDA, SPARSE
from worldmodels.tokens.agent import TokenTransformer
from worldmodels.tokens.model import TokenModel

# By default, any process that makes one array takes three quarters of a GPU's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

__all__ = [
    "DENSE",
    "MORE_OBJECTS",
    "OBJECTS",
    "PANDA",
    "SPARSE",
    "TDMPC2",
    "Config",
    "EntityGraph",
    "EntityModel",
    "FlatControl",
    "Lever",
    "Model",
    "Own",
    "Planner",
    "Rollout",
    "TokenModel",
    "TokenTransformer",
    "Trained",
    "Transition",
    "diagnostic",
    "static",
    "structural_entropy",
]
