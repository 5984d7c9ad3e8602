"""The two papers' experiments, from raw datasets to tables and figures."""
