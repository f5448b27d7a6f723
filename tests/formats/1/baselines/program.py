"""The program of written.json. It skips its clean-up after a failed start, and deletes once."""

import os
import socket


def send(request, body=""):
    head = f"{request} HTTP/1.0\r\nContent-Type: application/json\r\n"
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(os.environ["REAPCHECK_SOCKET"])
        line.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        if line.recv(65536)[9:10] != b"2":
            raise SystemExit(1)


def main():
    send("POST /containers/create?name=web", '{"Image": "x"}')
    send("POST /containers/web/start")
    send("DELETE /containers/web?force=1")


main()
