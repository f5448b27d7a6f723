"""Makes a volume, with the standard library alone."""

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


def make(name, connection=None):
    connection = connection or connect()
    body, headers = json.dumps({"Name": name}), {"Content-Type": "application/json"}
    connection.request("POST", "/volumes/create", body, headers)  # @all
    connection.getresponse().read()


async def make_later(name):
    reader, writer = await asyncio.open_unix_connection(PATH)
    body = json.dumps({"Name": name}).encode()
    head = b"POST /volumes/create HTTP/1.1\r\nHost: docker\r\nContent-Type: application/json\r\n"
    head += b"Content-Length: %d\r\n\r\n" % len(body)
    writer.writelines([head, body])  # @all
    await reader.readline()
    writer.close()
