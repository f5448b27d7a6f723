"""Leaks what is checked only on request."""

import socket

from volumes import connect, post

post(
    "/containers/create?name=box",
    Image="alpine",
    Cmd=["sleep", "999"],
    ExposedPorts={"80/tcp": {}},
    HostConfig={"PublishAllPorts": True},
)
post("/containers/box/start")
post("/images/alpine/tag?repo=mine")  # image
job = post("/containers/box/exec", Cmd=["sleep", "999"], AttachStdout=True)
stream, headers = connect(), {"Content-Type": "application/json"}
stream.request("POST", f"/exec/{job['Id']}/start", "{}", headers)  # exec
stream.getresponse().close()
stream.close()
engine = connect()
box = post("/containers/box/json", engine, "GET")  # engine
port = box["NetworkSettings"]["Ports"]["80/tcp"][0]["HostPort"]
held = socket.create_connection(("127.0.0.1", int(port)))  # port
post("/_ping", method="HEAD")
