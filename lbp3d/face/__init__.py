"""From a scan to a normalised face."""
