"""The network, in PyTorch. `auditor/claims/readers/network/encoder.py` does the same sums in NumPy."""

import numpy as np
import torch
from corpus import LABELS
from torch import nn
from torch.nn import functional

from leadline.auditor.claims.readers.network.encoder import HEADS
from leadline.auditor.claims.readers.network.pieces import MAX_PIECES

WIDTH, DROPOUT = 384, 0.1


class Layer(nn.Module):
    def __init__(self, public, prefix, inner):
        super().__init__()
        self.attend, self.mix, self.mixed = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH)
        self.widen, self.narrow, self.output = nn.Linear(WIDTH, inner), nn.Linear(inner, WIDTH), nn.LayerNorm(WIDTH)
        # Where the public layer is wider, its strongest units are kept.
        wide, narrow = public[f"{prefix}intermediate.dense.weight"], public[f"{prefix}output.dense.weight"]
        units = (wide.norm(dim=1) * narrow.norm(dim=0)).topk(inner).indices
        for part in ("weight", "bias"):
            own = {name.removeprefix(prefix).removesuffix(f".{part}"): value for name, value in public.items()}
            start = {
                "attend": torch.cat([own[f"attention.self.{name}"] for name in ("query", "key", "value")]),
                "mix": own["attention.output.dense"],
                "mixed": own["attention.output.LayerNorm"],
                "widen": own["intermediate.dense"][units],
                "narrow": narrow[:, units] if part == "weight" else own["output.dense"],
                "output": own["output.LayerNorm"],
            }
            self.load_state_dict({f"{name}.{part}": value for name, value in start.items()}, strict=False)

    def forward(self, state, present):
        queries, keys, values = self.attend(state).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(queries, keys, values, present[:, None, None])
        state = self.mixed(state + self.mix(attended.transpose(1, 2).flatten(2)))
        return self.output(state + self.narrow(functional.gelu(self.widen(state), approximate="tanh")))


class Network(nn.Module):
    def __init__(self, public, vectors, depth, inner):
        super().__init__()
        self.vectors = nn.Embedding.from_pretrained(vectors.clone(), sparse=True)
        positions = public["embeddings.position_embeddings.weight"][:MAX_PIECES]
        self.positions = nn.Parameter(positions + public["embeddings.token_type_embeddings.weight"][0])
        self.input, self.labels = nn.LayerNorm(WIDTH), nn.Linear(2 * WIDTH, len(LABELS))
        self.input.load_state_dict({part: public[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")})
        nn.init.zeros_(self.labels.weight)
        nn.init.constant_(self.labels.bias, -3)
        self.layers = nn.ModuleList(Layer(public, f"encoder.layer.{number}.", inner) for number in range(depth))

    def forward(self, sentences):
        rows = nn.utils.rnn.pad_sequence([torch.tensor(pieces) for pieces in sentences], True, -1)
        present = rows >= 0
        state = self.input(self.vectors(rows.clamp(min=0)) + self.positions[: rows.shape[1]])
        state = functional.dropout(state, DROPOUT, self.training)
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.ops.mkldnn._is_mkldnn_bf16_supported()):
            for layer in self.layers:
                state = layer(state, present)
        state, present = state.float(), present[..., None]
        mean, most = (state * present).sum(1) / present.sum(1), state.masked_fill(~present, -1e4).amax(1)
        return self.labels(functional.dropout(torch.cat((mean, most), 1), DROPOUT, self.training))

    def arrays(self):
        """Yields all weights but the pieces' vectors, named as the encoder reads them. Large matrices become bytes."""
        for name, value in self.state_dict().items():
            name, array = f"w.{name.removeprefix('layers.')}", value.numpy()
            if name.startswith("w.vectors"):
                continue
            if array.size > 100_000:
                scale = np.abs(array).max(1, keepdims=True) / 127
                yield from ((name, np.round(array / scale).astype(np.int8)), (f"scale.{name}", scale))
            else:
                yield name, array.astype(np.float16)
