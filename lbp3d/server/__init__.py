"""A gallery over HTTP, and a page that shows a live source. It needs the `serve` extra."""
