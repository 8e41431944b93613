"""Training a T5 on pairs: recipe, input pipeline, loss, loop and model card."""
