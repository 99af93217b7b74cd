"""A relay before a real server, which can hold a run back or cut it off at a chosen request."""

import os
import socket
import threading
from contextlib import suppress


class Relay:
    """`before(data)` sees all that a client sends, before the server does, and may give others."""

    def __init__(self, db, before=lambda data: None, tls=None):
        """`tls` is a server's SSLContext, for a relay that speaks https."""
        self._tls = tls
        self._port = db.server.port
        self._before = before
        self._sockets = [socket.create_server(("127.0.0.1", 0))]
        self._is_cut = False
        self.url = (
            f"http{'s' * bool(tls)}://127.0.0.1:{self._sockets[0].getsockname()[1]}/{db.name}"
        )
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._sockets[0].accept()
                if self._tls:
                    client = self._tls.wrap_socket(
                        client, server_side=True, do_handshake_on_connect=False
                    )
                server = socket.create_connection(("127.0.0.1", self._port))
                self._sockets += [client, server]
                for way in ((client, server, self._before), (server, client, len)):
                    way[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass_on, args=way, daemon=True).start()

    def _pass_on(self, origin, destination, look):
        try:
            with suppress(OSError):
                while data := origin.recv(1 << 16):
                    changed = look(data)
                    data = changed if isinstance(changed, bytes) else data
                    if not self._is_cut:
                        destination.sendall(data)
        finally:
            with suppress(OSError):
                destination.shutdown(socket.SHUT_RDWR)

    def garble(self):
        """Sends the latest client a record of TLS that it cannot decrypt."""
        os.write(self._sockets[-2].fileno(), b"\x17\x03\x03\x00\x20" + bytes(32))

    def cut(self):
        self._is_cut = True
        for held in self._sockets:
            with suppress(OSError):
                held.shutdown(socket.SHUT_RDWR)
            held.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut()


class Gate:
    """For a Relay: holds back the first request with the text, until it is opened."""

    def __init__(self, text):
        self._text = text
        self._reached, self._opened = threading.Event(), threading.Event()

    def __call__(self, data):
        if self._text in data and not self._reached.is_set():
            self._reached.set()
            self._opened.wait(60)

    def wait(self):
        assert self._reached.wait(60)

    def open(self):
        self._opened.set()
