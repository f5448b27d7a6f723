"""Makes volumes and other calls, with the standard library alone."""

import asyncio
import http.client
import json
import os
import socket

PATH = os.environ["REAPCHECK_SOCKET"]


def connect():
    connection = http.client.HTTPConnection("docker")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(PATH)
    return connection


def post(path, connection=None, method="POST", **fields):
    used = connection or connect()
    body = json.dumps(fields) if fields else None
    used.request(method, path, body, {"Content-Type": "application/json"})  # @all
    reply = used.getresponse().read()
    if not connection:
        used.close()
    return json.loads(reply or "{}")


def make(name, connection=None):
    post("/volumes/create", connection, Name=name)  # @all


async def make_later(name):
    reader, writer = await asyncio.open_unix_connection(PATH)
    body = json.dumps({"Name": name}).encode()
    head = b"POST /volumes/create HTTP/1.1\r\nHost: docker\r\nContent-Type: application/json\r\n"
    head += b"Content-Length: %d\r\n\r\n" % len(body)
    writer.writelines([head, body])  # @all
    await reader.readline()
    writer.close()
