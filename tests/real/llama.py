"""Install llama.cpp and SmolLM2 under .tools/, and serve the model on loopback."""

import http.client
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

HERE = Path(__file__).parent
TOOLS = HERE.parents[1] / ".tools"
SERVER = TOOLS / "llama" / "bin" / "llama-server"
MODEL = TOOLS / "smollm2-360m.gguf"
HOST = "127.0.0.1"


def install():
    if not SERVER.exists():
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", TOOLS / "llama"]
        subprocess.run([*create, "--channel", "conda-forge", "llama.cpp=*=cpu*"], check=True)
    if not MODEL.exists():
        python = TOOLS / "convert" / "bin" / "python"
        subprocess.run([sys.executable, "-m", "venv", TOOLS / "convert"], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "-r", HERE / "requirements.txt"], check=True
        )
        subprocess.run([python, HERE / "convert.py", MODEL], check=True)


@contextmanager
def serving(port):
    """Yield the base URL."""
    socket.create_server((HOST, port)).close()  # fails if the port is another program's
    address = ["--host", HOST, "--port", str(port)]
    command = [SERVER, "--model", MODEL, *address, "--ctx-size", "4096", "--parallel", "2", "--offline"]
    log = TOOLS / "llama.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while not _is_ready(port):
                if server.poll() is not None:
                    sys.exit(f"llama-server stopped. See {log}.")
                time.sleep(0.5)
            yield f"http://{HOST}:{port}/v1"
        finally:
            server.terminate()


def _is_ready(port):
    with suppress(OSError), closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False
