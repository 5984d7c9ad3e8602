"""Running the application with uvicorn, on loopback."""

import socket
from contextlib import nullcontext

import uvicorn
from fastapi import FastAPI

from lbp3d.errors import InputError
from lbp3d.server.live_view import LiveView

_SECONDS_TO_FINISH = 10  # What requests in progress get, once the server is told to stop.


def listening_socket(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0].lower()
        raise InputError(f"port {port}: {cause}; choose another with --port") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: FastAPI, listener: socket.socket, view: LiveView | None) -> None:
    """Serve until Ctrl-C or SIGTERM."""

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            if view:  # Streams of events would hold the server open.
                view.stop()
            await super().shutdown(sockets)

    # No access log, since an address may hold a person's name.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    with view or nullcontext():
        Server(config).run([listener])
