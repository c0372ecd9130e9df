"""Starts the sandbox's parts in order, and stops them in reverse."""

import asyncio
import logging
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from donegate.cluster.api import connect
from donegate.core.concurrency import stop
from donegate.errors import Refused, Unavailable
from donegate_local.downloads import UnsupportedPlatform
from donegate_local.locks import locked
from donegate_local.sandbox import contents, control_plane, volumes
from donegate_local.sandbox.client import SandboxClient
from donegate_local.sandbox.files import Sandbox
from donegate_local.sandbox.node import FakeKubelet
from donegate_local.sandbox.reconcile import Reconciler

log = logging.getLogger(__name__)


@asynccontextmanager
async def sandbox(folder: Path, *, audit: bool = False) -> AsyncIterator[Sandbox]:
    """Starts the sandbox and waits until it is ready. The same folder gives the same cluster again."""
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    async with AsyncExitStack() as stack:
        busy = Refused(f"A sandbox is already running in {folder}")
        await stack.enter_async_context(locked(folder / "lock", or_raise=busy))
        box = Sandbox(folder, runs_containers=await _needs_docker())
        if box.runs_containers:
            from donegate_local.sandbox.k3s import k3s

            await stack.enter_async_context(k3s(box, audit=audit))
        else:
            await _start_natively(stack, box, audit)
        yield box


async def _needs_docker() -> bool:
    try:
        await control_plane.fetch_programs()
    except UnsupportedPlatform as error:
        if not shutil.which("docker"):
            raise UnsupportedPlatform(
                f"{error.message} With Docker installed, the sandbox runs K3s instead."
            ) from error
        return True
    return False


async def _start_natively(stack: AsyncExitStack, box: Sandbox, audit: bool) -> None:
    enter = stack.enter_async_context
    etcd = await enter(control_plane.etcd(box))
    server = await enter(await control_plane.api_server(box, audit=audit))
    client = SandboxClient(await enter(await connect(str(box.system_kubeconfig))))
    await server.until(partial(client.answers, "/readyz"), timeout=120)

    # Before the controllers start, so that their first discovery finds the custom kinds.
    await contents.install(client, "grader.yaml", "node.yaml")
    controllers = await enter(await control_plane.controller_manager(box))
    scheduler = await enter(await control_plane.scheduler(box))
    provisioner = Reconciler(client, "PersistentVolumeClaim", partial(volumes.provision, client))
    reclaimer = Reconciler(client, "PersistentVolume", partial(volumes.reclaim, client))
    for loop in (FakeKubelet(client), provisioner, reclaimer):
        stack.push_async_callback(stop, asyncio.create_task(_log_failure(loop.run)))
    await controllers.until(partial(contents.is_ready, client), timeout=120)
    for child in (etcd, server, controllers, scheduler):
        stack.push_async_callback(stop, asyncio.create_task(_log_failure(child.watch)))


async def _log_failure(job: Callable[[], Awaitable[None]]) -> None:
    try:
        await job()
    except Exception as error:
        log.error("The sandbox has stopped working: %s", error, exc_info=not isinstance(error, Unavailable))
