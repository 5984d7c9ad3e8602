"""The files of published datasets. Each module has `read`, and `beside` for the files that go with a scan."""
