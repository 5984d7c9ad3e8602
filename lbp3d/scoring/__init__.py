"""From features to scores and decisions: arrays in, arrays out, with no file and no model."""
