"""A way to the API server that can lose all packets for a while, as a pulled cable does."""

import contextlib
import ctypes
import socket
import socketserver
import struct
import threading

SO_ATTACH_FILTER, SO_DETACH_FILTER = 26, 27
# A socket filter of one instruction: return 0, which drops the packet.
DROP_ALL = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))


def pass_on(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 20):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


class Cable(socketserver.ThreadingTCPServer):
    """The client's kernel keeps what was lost, and sends it again when the cable is back."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.ends = port, {self.socket}
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def pull(self) -> None:
        self.set_on_all(SO_ATTACH_FILTER, struct.pack("HP", 1, ctypes.addressof(DROP_ALL)))

    def plug_in(self) -> None:
        self.set_on_all(SO_DETACH_FILTER, struct.pack("i", 0))

    def set_on_all(self, option: int, value: bytes) -> None:
        for end in list(self.ends):
            with contextlib.suppress(OSError):  # It has just been closed, or never had the filter.
                end.setsockopt(socket.SOL_SOCKET, option, value)

    def finish_request(self, client: socket.socket, _: object) -> None:
        self.ends.add(client)
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=pass_on, args=(client, server), daemon=True).start()
            pass_on(server, client)
        self.ends.discard(client)
