"""ViT-MultiRAGNet's layers: encoder, memory bank, fusion, decoder and classification head."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from evaluation.errors import InputError
from inference.layers import conv_block, resized
from inference.multiragnet.config import ATTENTION_HEADS, PATCH, Config

NOBODY = -1
"""The patient number of an image that is not in the bank."""
_CLINICAL_FEATURES = 6
_RARE_LOGIT = -4.0


class Context(NamedTuple):
    """What the whole image, and the images like it, say."""

    attention: Tensor
    """Logits by image, one channel, row and column: whether a patch shows a lesion."""
    query: Tensor
    memory: Tensor
    """By image, entry and channel. The first entry is the retrieved context."""


class Bank(nn.Module):
    """An embedding, a diagnosis and a patient for each training image."""

    embeddings: Tensor
    labels: Tensor
    patients: Tensor

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.register_buffer("embeddings", torch.zeros(size, width))
        self.register_buffer("labels", torch.zeros(size, dtype=torch.long))
        self.register_buffer("patients", torch.zeros(size, dtype=torch.long))
        self.diagnosis = nn.Embedding(2, width)

    def nearest(self, queries: Tensor, patients: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """Cosines and entries. An image never retrieves its own patient."""
        cosines = functional.normalize(queries) @ functional.normalize(self.embeddings).T
        cosines = cosines.float().masked_fill(patients[:, None] == self.patients, -torch.inf)
        others = int(cosines.isfinite().sum(dim=1).min())
        return cosines.topk(min(count, others))

    def forward(self, queries: Tensor, patients: Tensor, count: int) -> Tensor:
        cosines, entries = self.nearest(queries, patients, count)
        values = self.embeddings[entries] + self.diagnosis(self.labels[entries])
        return torch.cat([cosines.softmax(dim=1)[:, None] @ values, values], dim=1)


class Fusion(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self._by_attention = config.fusion == "attention"
        self.attention = nn.MultiheadAttention(config.width, ATTENTION_HEADS, batch_first=True)
        nn.init.zeros_(self.attention.out_proj.weight)  # It starts by changing nothing.

    def forward(self, tokens: Tensor, memory: Tensor) -> Tensor:
        if not memory.shape[1]:
            return tokens
        if not self._by_attention:
            return tokens + memory[:, :1]
        return tokens + self.attention(tokens, memory, memory, need_weights=False)[0]


class Decoder(nn.Module):
    """Logits at half the image's size: of a lesion, and of a malignant one.

    Patches of 16 pixels cannot carry a fine edge, so the image itself joins the encoder's skips.
    """

    def __init__(self, config: Config, encoder_width: int) -> None:
        super().__init__()
        wide, middle, narrow = config.width, config.width // 2, max(config.width // 8, 12)
        self.from_image = nn.ModuleList(
            nn.Sequential(conv_block(inputs, outputs, stride=2), conv_block(outputs, outputs))
            for inputs, outputs in ((1, narrow), (narrow, middle), (middle, wide // 2))
        )
        self.from_layers = nn.ModuleList(
            nn.Sequential(nn.Dropout2d(config.dropout), nn.Conv2d(encoder_width, width, 1))
            for width in (middle // 2, narrow)
        )
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(conv_block(wide + 3 * middle // 2, wide), conv_block(wide, middle)),
                conv_block(2 * middle + narrow, narrow * 2),
                conv_block(3 * narrow, narrow),
            ]
        )
        self.output = nn.Conv2d(narrow, 2, 1)
        nn.init.constant_(self.output.bias, _RARE_LOGIT)  # type: ignore[arg-type]

    def forward(self, maps: Tensor, layers: Tensor, images: Tensor) -> Tensor:
        details = []
        for block in self.from_image:
            details.append(images := block(images))
        early, halfway, _ = layers.chunk(3, dim=1)
        skips = [[self.from_layers[0](halfway)], [self.from_layers[1](early)], []]
        for block, detail, skip in zip(self.blocks, reversed(details), skips, strict=True):
            maps = block(torch.cat([detail, *(resized(m, detail) for m in (maps, *skip))], dim=1))
        return self.output(maps)


class Head(nn.Module):
    """It corrects the decoder's strongest evidence of a cancer, from the image as a whole."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.fusion = Fusion(config)
        last = nn.Linear(config.width, 1)
        nn.init.zeros_(last.weight)
        self.layers = nn.Sequential(
            nn.Dropout(config.dropout), nn.Linear(config.width + 2, config.width), nn.GELU(), last
        )

    def forward(self, query: Tensor, memory: Tensor, peaks: Tensor) -> Tensor:
        fused = self.fusion(query[:, None], memory)[:, 0]
        return peaks[:, 1] + self.layers(torch.cat([fused, peaks], dim=1))[:, 0]


class MultiRagNet(nn.Module):
    def __init__(self, config: Config, encoder: Any, bank_size: int) -> None:
        super().__init__()
        is_vit = getattr(getattr(encoder, "patch_embed", None), "patch_size", ()) == (PATCH, PATCH)
        if not is_vit or list(config.layers) != sorted({*config.layers} & _depths(encoder)):
            raise InputError("The encoder must be a ViT/16 that has the three layers, in order.")
        self.config, self.encoder = config, encoder
        # Of whole channels: a draw for every value would take a third of a CPU's training step.
        self.dropout = nn.Dropout2d(config.dropout)
        self.projection = nn.Sequential(
            nn.Linear(3 * encoder.embed_dim, config.width),
            nn.LayerNorm(config.width),
        )
        self.salience = nn.Linear(config.width, 1)
        nn.init.constant_(self.salience.bias, _RARE_LOGIT)
        self.bank = Bank(bank_size, config.width)
        self.clinical = nn.Linear(_CLINICAL_FEATURES, config.width)
        self.fusion = Fusion(config)
        self.decoder = Decoder(config, encoder.embed_dim)
        self.head = Head(config)

    def encode(self, images: Tensor) -> Tensor:
        """The three layers' patches, joined: by image, row, column and channel."""
        colour = images.expand(-1, 3, -1, -1)
        if self.config.use_transformer:
            indices = [layer - 1 for layer in self.config.layers]
            layers = self.encoder.forward_intermediates(
                colour, indices, stop_early=True, output_fmt="NLC", intermediates_only=True
            )
        else:
            layers = [self.encoder.patch_embed(colour)] * 3
        joined = torch.cat([functional.layer_norm(each, each.shape[2:]) for each in layers], dim=2)
        return joined.unflatten(1, (images.shape[2] // PATCH, -1))

    def summarise(self, layers: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Projected patches, their salience, and the query that pools them by it."""
        tokens = self.projection(self.dropout(layers.movedim(3, 1)).movedim(1, 3))
        attention = self.salience(tokens).permute(0, 3, 1, 2)
        pooled = attention.flatten(2).softmax(dim=2) @ tokens.flatten(1, 2)
        return tokens, attention, functional.layer_norm(pooled[:, 0], pooled.shape[2:])

    def recall(self, layers: Tensor, patients: Tensor, clinical: Tensor) -> tuple[Tensor, Context]:
        """Patches fused with what was retrieved."""
        tokens, attention, query = self.summarise(layers)
        memory = query[:, None][:, :0]
        if self.config.use_retrieval:
            memory = self.bank(query, patients, self.config.neighbours)
        if self.config.use_clinical:
            embedded = self.clinical(clinical)[:, None]
            memory = torch.cat([memory[:, :1].sum(1, keepdim=True) + embedded, memory[:, 1:]], 1)
        fused = self.fusion(tokens.flatten(1, 2), memory).view_as(tokens)
        return fused, Context(attention, query, memory)

    def decode(self, fused: Tensor, layers: Tensor, images: Tensor) -> Tensor:
        return self.decoder(fused.permute(0, 3, 1, 2), layers.permute(0, 3, 1, 2), images)


def peaks_of(masks: Tensor) -> Tensor:
    """Each channel's highest logit, over an area that a single pixel cannot fill."""
    return functional.avg_pool2d(masks.float(), 3, 1).amax(dim=(2, 3))


def _depths(encoder: Any) -> set[int]:
    return set(range(1, len(encoder.blocks) + 1))
