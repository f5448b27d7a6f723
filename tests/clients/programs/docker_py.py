"""A container's life, with a network and a volume, through docker-py."""

import io
import socket
import tarfile

import docker
from harness import CLEANS_UP, checkpoint

client = docker.from_env()
image = client.images.pull("example/app", tag="1")
network = client.networks.create("backend")
volume = client.volumes.create("data")
container = client.containers.run(
    image.tags[0],
    ["sh", "-c", "echo up; sleep 600"],
    detach=True,
    network="backend",
    volumes=["data:/data"],
    ports={"80/tcp": ("127.0.0.1", None)},
    labels={"role": "app"},
)

assert client.containers.list(filters={"label": "role=app"}) == [container]
container.reload()
socket.create_connection(("127.0.0.1", int(container.ports["80/tcp"][0]["HostPort"]))).close()
assert container.logs() == b"up\n"
result = container.exec_run(["sh", "-c", "echo out; echo err >&2; exit 3"], demux=True)
assert result == (3, (b"out\n", b"err\n")), result

sent = io.BytesIO()
with tarfile.open(fileobj=sent, mode="w") as tar:
    member = tarfile.TarInfo("file")
    member.size = 4
    tar.addfile(member, io.BytesIO(b"text"))
assert container.put_archive("/tmp", sent.getvalue())
with tarfile.open(fileobj=io.BytesIO(b"".join(container.get_archive("/tmp/file")[0]))) as tar:
    assert tar.extractfile("file").read() == b"text"

assert client.containers.run("example/app:1", ["echo", "once"], remove=True) == b"once\n"
container.kill()
assert container.wait()["StatusCode"] == 137

if CLEANS_UP:
    container.remove()
    volume.remove()
    network.remove()
    client.close()
checkpoint()
