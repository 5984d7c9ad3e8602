"""Learning what the package ships, from simulated people alone."""
