"""A loopback relay that makes the API server seem far away."""

import contextlib
import queue
import socket
import socketserver
import threading
import time


def pass_late(source: socket.socket, sink: socket.socket, seconds: float) -> None:
    """Delays all bytes by the same time, so that it adds latency and limits no rate."""
    on_the_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def deliver() -> None:
        with contextlib.suppress(OSError):
            while (item := on_the_way.get())[1]:
                time.sleep(max(0, item[0] - time.monotonic()))
                sink.sendall(item[1])
            sink.shutdown(socket.SHUT_WR)

    delivery = threading.Thread(target=deliver, daemon=True)
    delivery.start()
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 20):
            on_the_way.put((time.monotonic() + seconds, data))
    on_the_way.put((0, b""))
    delivery.join()


class FarAway(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64  # With the default of 5, further clients would wait a second.

    def __init__(self, port: int, round_trip: float) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.round_trip = port, round_trip
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, client: socket.socket, _: object) -> None:
        time.sleep(self.round_trip)  # TCP's own handshake.
        with socket.create_connection(("127.0.0.1", self.port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=pass_late, args=(client, server, self.round_trip / 2), daemon=True).start()
            pass_late(server, client, self.round_trip / 2)
