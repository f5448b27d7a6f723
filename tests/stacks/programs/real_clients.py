"""Leaks through docker-py, aiodocker and the Docker CLI."""

import asyncio
import subprocess

import aiodocker

import docker


async def main():
    client = docker.from_env()
    client.containers.run("alpine", name="docker-py", detach=True)  # @docker-py:main
    await asyncio.to_thread(client.volumes.create, "to-thread")  # @to-thread:main
    async with aiodocker.Docker() as other:
        await other.containers.create({"Image": "alpine"}, name="aiodocker")  # @aiodocker:main
        await asyncio.gather(volume(other), network(other))  # @volume:main @network:main
    subprocess.run(["docker", "volume", "create", "cli"], check=True)  # @cli:main


async def volume(client):
    await client.volumes.create({"Name": "volume"})  # @volume:volume


async def network(client):
    await client.networks.create({"Name": "network"})  # @network:network


asyncio.run(main())  # @all
