"""lbp3d's jobs as a user would write them with the usual libraries. Nothing here imports lbp3d.

Where the two differ, the peer does less: it runs no network, repairs no surface and checks no input.
"""
