"""Print a study's events, from the first, with nothing but a NATS client.

python examples/subscriber.py nats://127.0.0.1:4222 demo
"""

import asyncio
import json
import sys

import nats


async def follow(url: str, study: str) -> None:
    async with await nats.connect(url) as connection:
        # A durable consumer goes on where it left off.
        events = await connection.jetstream().subscribe(f"urbanloom.events.*.*.{study}", durable=f"example-{study}")
        while True:
            message = await events.next_msg(timeout=None)
            event = json.loads(message.data)
            print(event["id"], event["type"], event["subject"], flush=True)  # One can come twice, with the same id.
            await message.ack()


asyncio.run(follow(*sys.argv[1:]))
