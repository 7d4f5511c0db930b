"""The learned method: features, training, and applying the models."""
