"""The episodes that a diagnostic plays with a planner of its own."""

import jax
import numpy as np
from clock import clock_trainer

from worldmodels import Planner, devices
from worldmodels.diagnostics import play_with


def test_playing_again_with_other_parameters_compiles_and_keeps_nothing_more():
    trainer, misses = clock_trainer(), []
    models = [trainer.start(seed).learner.model for seed in (100, 101)]
    key, pushes = jax.random.PRNGKey(0), jax.device_put(list(np.random.rand(2, 1).astype("f")))

    def play(model, push):
        planner = Planner("steady", (), lambda latent, memory, *_: (push, memory))
        return play_with(trainer, model, key, planner).steps.action

    def listen(event, **details):
        misses.append(event.endswith("cache_misses"))

    play(models[0], pushes[0])
    kept = devices.compiled.cache_info().currsize
    jax.monitoring.register_event_listener(listen)
    try:
        actions = play(models[1], pushes[1])
    finally:
        jax.monitoring.unregister_event_listener(listen)
    assert (np.asarray(actions) == np.asarray(pushes[1])).all()
    assert misses and not any(misses)
    assert devices.compiled.cache_info().currsize == kept
