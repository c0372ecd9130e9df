"""NATS servers that are set up as an operator would: with `donegate bus config` and `provision`."""

from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from donegate_local.nats_server import Access
from donegate_local.processes import free_port, listens, running
from donegate_local.programs import program
from tests.support.bus import JURORS, Nats
from tests.support.stack import Running, donegate

SETTINGS = {"DONEGATE_JURORS": ",".join(JURORS), "DONEGATE_MIN_FREE_BYTES": 0}


async def succeeds(*arguments, **env):
    done = await donegate(*arguments, **(SETTINGS | env))
    assert done.returncode == 0, done.stderr
    return done


async def as_admin(nats, *arguments, **env):
    return await donegate("bus", *arguments, DONEGATE_NATS_URL=nats.url("admin"), **(SETTINGS | env))


@asynccontextmanager
async def serving(config, port):
    async with running(await program("nats-server"), "-c", config, log=config.with_suffix(".log")) as child:
        await child.until(partial(listens, port))
        yield child


@asynccontextmanager
async def configured(folder, *options, size=1, provisioned=True, **env):
    """The first of `size` servers."""
    ports = [(free_port(), free_port()) for _ in range(size)]
    routes = [f"--route=127.0.0.1:{route}" for _, route in ports if size > 1]
    env |= {"DONEGATE_NATS_REPLICAS": size}
    async with AsyncExitStack() as exits:
        for index, (port, route) in enumerate(ports):
            home = folder / str(index)
            place = [f"--listen=127.0.0.1:{port}", f"--address=127.0.0.1:{port}", f"--store={home}/data"]
            member = [f"--name=n{index}", *routes]
            member += [f"--cluster-listen=127.0.0.1:{route}"] if routes else []
            shared = [f"--passwords={folder}/0/passwords"] if index else []
            await succeeds("bus", "config", home, *place, *member, *shared, *options, **env)
            await exits.enter_async_context(serving(home / "server" / "nats.conf", port))
        if provisioned:
            admin = folder / "0" / "users" / "admin" / "donegate.toml"
            await succeeds("bus", "provision", "--wait=90s", DONEGATE_CONFIG=admin, **env)
        passwords = {path.name: path.read_text() for path in (folder / "0" / "passwords").iterdir()}
        yield Nats(Access(ports[0][0], passwords), exits)


async def stack_on(nats, settings, services=("planner", "worker", "grader")):
    stack = Running(nats, settings, await nats.client(), {})
    for name in services:
        await stack.start(name)
    return stack
