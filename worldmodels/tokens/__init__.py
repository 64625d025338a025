"""A causal transformer over one token a step, with an actor and a critic learned in imagination."""
