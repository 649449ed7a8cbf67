"""A small sentence model that runs on the CPU. It needs the `embeddings` extra, and is downloaded on first use."""

from functools import cache
from typing import Any

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import safe_line

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS, _MOST_TOKENS = "onnx/model_quantized.onnx", 128


@cache
def _load_model() -> tuple[Any, Any]:
    try:
        import onnxruntime
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from tokenizers import Tokenizer
    except ImportError:
        raise LeadlineError('local embeddings need `pip install ".[embeddings]"`') from None

    def fetch(name: str) -> str:
        cached = try_to_load_from_cache(MODEL, name, revision=REVISION)
        try:
            return cached if isinstance(cached, str) else str(hf_hub_download(MODEL, name, revision=REVISION))
        except Exception as error:  # The hub's client raises many kinds, and changes them between versions.
            raise LeadlineError(f"Cannot download {MODEL}: {safe_line(str(error), 200)}") from None

    tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return tokenizer, onnxruntime.InferenceSession(fetch(_WEIGHTS), options, providers=["CPUExecutionProvider"])


def embed(texts: list[str]) -> list[list[float]]:
    """Returns the mean of each text's token vectors. Texts go one at a time, so there is no padding to leave out."""
    tokenizer, session = _load_model()
    vectors = []
    for ids in (tokenizer.encode(text).ids for text in texts):
        inputs = {"input_ids": [ids], "attention_mask": [[1] * len(ids)], "token_type_ids": [[0] * len(ids)]}
        vectors.append(session.run(None, inputs)[0][0].mean(axis=0).tolist())
    return vectors
