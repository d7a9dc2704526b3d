"""Real servers on loopback, with a hook for making them misbehave."""

import logging
import socket
import threading

from moto.moto_server.werkzeug_app import create_backend_app
from moto.s3.models import s3_backends
from werkzeug import Request, Response
from werkzeug.serving import make_server


class Server:
    def __init__(self, app, certificate=None):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._app = app
        self._server = make_server("127.0.0.1", 0, self._serve, threaded=True, ssl_context=certificate)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._server.port}"
        self.requests = []
        self.sent = 0  # bytes in replies to ranged requests
        self.interfere = None  # takes a request; returns a reply to send in place of the real one, CUT or None
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, environ, start_response):
        request = Request(environ)
        with self._lock:  # moto's objects are not safe to read from two threads
            self.requests.append(request)
            fault = self.interfere(request) if self.interfere else None
            reply = fault if isinstance(fault, Response) else Response.from_app(self._app, environ, buffered=True)
            self.sent += len(reply.get_data()) if request.range else 0
        if fault is CUT:
            start_response(reply.status, list(reply.headers))
            return _cut_short(reply.get_data(), environ["werkzeug.socket"])
        return reply(environ, start_response)


CUT = object()


def _cut_short(body, connection):
    yield body[: len(body) // 2]
    connection.shutdown(socket.SHUT_RDWR)


def refusal(status, code, message=""):
    return Response(f"<Error><Code>{code}</Code><Message>{message}</Message></Error>", status)


class S3(Server):
    def __init__(self, certificate=None):
        super().__init__(create_backend_app("s3"), certificate)
        self._backend = s3_backends["123456789012"]["aws"]

    def reset(self):
        self._backend.reset()
        self._backend.create_bucket("lake", "us-east-1")
        self.requests, self.sent, self.interfere = [], 0, None

    def put(self, files):
        for key, data in files.items():
            self._backend.put_object("lake", key, data)

    def delete(self, key):
        self._backend.delete_object("lake", key)

    def upload(self, folder, prefix):
        self.put({f"{prefix}/{p.relative_to(folder)}": p.read_bytes() for p in folder.rglob("*") if p.is_file()})
