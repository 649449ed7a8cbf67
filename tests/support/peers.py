"""Programs that some tests need. `.ci/run` installs them; elsewhere their tests skip."""

import os
import shutil
import subprocess
from importlib.util import find_spec

import pytest


def absent(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}; CI must install it")
    pytest.skip(reason)


def root(why):
    if os.geteuid():
        pytest.skip(f"only root can {why}")


def embedding_model():
    from leadline.bridges.models.local_embedding import MODEL, REVISION

    if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
        absent("the embeddings extra is not installed")
    from huggingface_hub import try_to_load_from_cache

    files = ("tokenizer.json", "onnx/model_quantized.onnx")
    if not all(isinstance(try_to_load_from_cache(MODEL, name, revision=REVISION), str) for name in files):
        absent(f"{MODEL} is not downloaded")


def only_loopback():
    """Returns the start of a command that runs the rest in a network namespace of its own."""
    cut_off = [program("bwrap"), "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    if subprocess.run([*cut_off, "true"], capture_output=True).returncode:
        absent("bwrap cannot make a network namespace here")
    return cut_off


def program(name):
    return shutil.which(name) or absent(f"{name} is not on PATH")
