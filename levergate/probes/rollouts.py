"""What the probes read: plain arrays from any model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Rollouts:
    """On-policy episodes of one trained model. Only the first three arrays are required.

    Attributes:
        latent: [episode, step, dim].
        value: [episode, step], the model's own V at each latent.
        reward: [episode, step], earned by the action taken at that step.
        discount: by default `clip(1 - 5/T, 0.95, 0.995)`, where T is the longest episode.
        length: [episode], the steps that count. Later ones are padding, and may hold anything.
        terminated: [episode], true where the task ended the episode and no time limit did.
        observation: [episode, step, feature], for the raw-observation control.
        untrained_latent: [episode, step, dim], an untrained encoder on the same states.
        untrained_value: [episode, step], an untrained value head on `untrained_latent`.
        value_gradient: [..., dim], dV/dz at all the states or at a sample of them.
        joint_state: [episode, step, feature], positions and velocities. Give it only for cyclic
            motion: phase is then its angle, and otherwise the step.

        attention: [layer, ..., token, token], averaged over any axes between. It makes the class
            "token".
        untrained_attention: the same, of an untrained model.

        coupling: [entity, entity], the mean norm of d²f/ds_i ds_j. It makes the class "entity".
        similarity: [entity, entity], such as the cosine between entities' tokens.
        known_pairs: [pair, 2] entity indices, or a boolean [entity, entity]: the pairs that the
            task couples. Every other pair counts as uncoupled.
        untrained_coupling, untrained_similarity: the same, of an untrained model.

        objects: [episode], each episode's object count. It only labels the training counts.
        held_out: the same model at object counts that it never trained on, by count. Each needs
            `latent`, `value` and `reward`, and may have `length` and `terminated`.
        flat: the flat control at the training counts, with a `held_out` of its own.
        notes: remarks on where the arrays came from, which the result repeats.
    """

    latent: ArrayLike
    value: ArrayLike
    reward: ArrayLike
    discount: ArrayLike | None = None
    length: ArrayLike | None = None
    terminated: ArrayLike | None = None
    observation: ArrayLike | None = None
    untrained_latent: ArrayLike | None = None
    untrained_value: ArrayLike | None = None
    value_gradient: ArrayLike | None = None
    joint_state: ArrayLike | None = None

    attention: ArrayLike | None = None
    untrained_attention: ArrayLike | None = None

    coupling: ArrayLike | None = None
    similarity: ArrayLike | None = None
    known_pairs: ArrayLike | None = None
    untrained_coupling: ArrayLike | None = None
    untrained_similarity: ArrayLike | None = None

    objects: ArrayLike | None = None
    held_out: Mapping[int, "Rollouts"] = field(default_factory=dict)
    flat: "Rollouts | None" = None
    notes: tuple[str, ...] = ()
