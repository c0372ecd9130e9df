"""Stores and joins the chunks of materials that are too large for one message."""

import asyncio
import hashlib
from base64 import b64decode

from donegate.bus import stored
from donegate.bus.blobs import CHUNK
from donegate.bus.connection import Bus
from donegate.core.payloads import parse
from donegate.errors import BadInput
from donegate.goal.commands import MAX_UPLOAD, Materials, Upload, WithMaterials
from donegate.tools.workspace import without_credential_files

# Records which goal used an upload, so that the upload can be removed with the goal.
_USED_BY = "donegate.uploads.used-by"


async def store_chunk(bus: Bus, upload: Upload) -> None:
    try:
        chunk = b64decode(upload.data, validate=True)
    except ValueError:
        raise BadInput("data: not base64") from None
    if len(chunk) > CHUNK or upload.index * CHUNK >= MAX_UPLOAD:
        raise BadInput(f"a chunk has at most {CHUNK:,} bytes, and an upload {MAX_UPLOAD // CHUNK + 1} chunks")
    await bus.store(f"donegate.uploads.{upload.digest}.{upload.index}", chunk)


async def materials_of(bus: Bus, goal_id: str, command: WithMaterials) -> Materials:
    """Returns a command's materials. Credential files are dropped, since a client may have left them in."""
    materials = Materials(**{name: getattr(command, name) for name in Materials.model_fields})
    if command.upload is not None:
        if not materials.empty:
            raise BadInput("upload: give files, workspace, chart and criteria either inline or in the upload")
        materials = await _read_upload(bus, goal_id, command.upload)
    if not materials.workspace:
        return materials
    workspace = await asyncio.to_thread(without_credential_files, materials.workspace)
    return materials.model_copy(update={"workspace": workspace})


async def _read_upload(bus: Bus, goal_id: str, digest: str) -> Materials:
    chunks: list[bytes] = []
    while chunk := await stored.last(bus, "UPLOADS", f"donegate.uploads.{digest}.{len(chunks)}"):
        chunks.append(chunk.data)
    content = b"".join(chunks)
    if hashlib.sha256(content).hexdigest() != digest:
        raise BadInput(f"upload: the {len(chunks)} chunks that have arrived do not have this digest")
    await bus.store(f"{_USED_BY}.{goal_id}.{digest}", b"")
    return parse(Materials, content)


async def erase_uploads(bus: Bus, goal_id: str) -> None:
    async for use in stored.scan(bus, "UPLOADS", f"{_USED_BY}.{goal_id}.*", bulk=False):
        digest = use.subject.rpartition(".")[2]
        await stored.erase(bus, "UPLOADS", f"donegate.uploads.{digest}.*")
        await stored.erase(bus, "UPLOADS", use.subject)
