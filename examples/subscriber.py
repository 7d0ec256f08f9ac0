"""Print a study's events, from the first, with nothing but a NATS client.

python examples/subscriber.py nats://127.0.0.1:4222 demo

On a deployment, give the password of the user `subscriber`, and NATS's certificate authority:

NATS_PASSWORD=... NATS_CA=ca.crt python examples/subscriber.py tls://nats.urbanloom.svc:4222 demo
"""

import asyncio
import base64
import json
import os
import ssl
import sys
from collections.abc import AsyncIterator
from contextlib import suppress

import nats


async def from_a_consumer(url: str, study: str) -> AsyncIterator[bytes]:
    """A durable consumer goes on where it left off."""
    async with await nats.connect(url) as connection:
        events = await connection.jetstream().subscribe(
            f"urbanloom.events.*.*.{study}", durable=f"example-{study}"
        )
        while True:
            message = await events.next_msg(timeout=None)
            yield message.data
            await message.ack()


async def as_a_subscriber(url: str, study: str) -> AsyncIterator[bytes]:
    """This user may make no consumer, so it asks for each event after the last that it has."""
    tls = ssl.create_default_context(cafile=os.environ.get("NATS_CA"))
    password = os.environ["NATS_PASSWORD"]
    async with await nats.connect(url, user="subscriber", password=password, tls=tls) as connection:
        subject = f"urbanloom.events.*.*.{study}"
        news = await connection.subscribe(subject)
        last = 0  # Keep this to go on where you left off.
        while True:
            question = json.dumps({"seq": last + 1, "next_by_subj": subject}).encode()
            answer = {}
            with suppress(TimeoutError, nats.errors.NoRespondersError):  # A node is restarting.
                reply = await connection.request("urbanloom.replay", question, timeout=5)
                answer = json.loads(reply.data)
            if "message" in answer:
                last = answer["message"]["seq"]
                yield base64.b64decode(answer["message"]["data"])
            else:
                with suppress(TimeoutError):
                    await news.next_msg(timeout=5)


async def follow(url: str, study: str) -> None:
    events = as_a_subscriber if "NATS_PASSWORD" in os.environ else from_a_consumer
    async for body in events(url, study):
        event = json.loads(body)
        # An event can come twice, and then has the same id.
        print(event["id"], event["type"], event["subject"], flush=True)


asyncio.run(follow(*sys.argv[1:]))
