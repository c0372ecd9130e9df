"""`make demo`: the ordinary commands, on a sandbox cluster that is thrown away afterwards."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

DONEGATE = str(Path(sys.executable).with_name("donegate"))
EXAMPLES = Path(__file__).parent


def comment(text):
    print(f"\n# {text}", file=sys.stderr, flush=True)


def donegate(*arguments, env, expect):
    # At a terminal you are asked, as you would be on your own cluster.
    arguments += ("--sandbox",)
    arguments += () if sys.stdin.isatty() and sys.stderr.isatty() else ("--yes",)
    print(f"$ donegate {' '.join(arguments)}", file=sys.stderr, flush=True)
    done = subprocess.run(
        [DONEGATE, *arguments, "--json"], env=env, cwd=EXAMPLES.parent, stdout=subprocess.PIPE
    )
    goal = json.loads(done.stdout or "{}")
    if goal.get("status") != expect:
        sys.exit(f"The demo stops here: it expected the goal to be {expect}.")
    return goal


def tour(env):
    comment(
        "The API server accepts this first try, but its ServiceMonitor names a port that the Service lacks."
    )
    goal = donegate("run", "-f", "examples/redis/first-try/redis.yaml", env=env, expect="blocked")
    comment("The corrected file goes back as a reply, which proposes a new revision.")
    donegate("reply", goal["id"], "-f", "examples/redis/redis.yaml", env=env, expect="complete")


def main():
    with TemporaryDirectory(prefix="donegate-demo-") as home:
        env = {name: value for name, value in os.environ.items() if not name.startswith("DONEGATE_")}
        env |= {"DONEGATE_HOME": home, "DONEGATE_WEB_PORT": "0", "DONEGATE_CONFIG": os.devnull}
        print("$ donegate up --sandbox", file=sys.stderr, flush=True)
        command = [DONEGATE, "up", "--sandbox"]
        with subprocess.Popen(command, env=env, cwd=home, stdin=subprocess.DEVNULL) as up:
            try:
                # The stack writes this file once it is ready.
                while not Path(home, "running.json").exists():
                    if up.poll() is not None:
                        sys.exit("The demo stops here: the stack did not start.")
                    time.sleep(0.2)
                tour(env)
            finally:
                up.terminate()


if __name__ == "__main__":
    main()
