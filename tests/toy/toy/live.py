import asyncio

from toy import toy_pb2 as pb
from urbanloom.runtime.state import Records


class Live:
    def __init__(self, platform):
        self._pins = Records(platform.bus, "pin", pb.PinRecord, "PINS")

    async def pin(self, request, call):
        def point_to_text(record):
            record.file = request.text.file or record.file

        return await self._pins.update(request.name, point_to_text)

    async def keep_up(self):
        await asyncio.Future()
