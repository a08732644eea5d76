"""A picture of what RTFANet looks at: its Grad-CAM map over the two TFCF images, for one window of each label."""

from collections.abc import Sequence
from pathlib import Path

import torch
from matplotlib.figure import Figure

from agent.recordings.manifest import Entry
from bearingwatch.teaching.labels import label_of
from bearingwatch.teaching.reading import read_clip
from models.errors import UserError
from models.file import Model
from models.networks import build_network
from models.networks.gradcam import grad_cam
from models.networks.rtfanet import Rtfanet
from models.training.signals.clips import cut
from models.writing import replacing

_MOST_ROWS = 6


def draw_grad_cam(entries: Sequence[Entry], model: Model, path: Path) -> None:
    """Draw the last window of the first recording of each label that the model has, and of unlabelled recordings."""
    card, network = model.card, build_network(model)
    if not isinstance(network, Rtfanet):
        raise UserError(f"Grad-CAM needs an RTFANet model, and {card.name} is a {card.architecture}")
    firsts: dict[str, Entry] = {}
    for entry in entries:
        if not entry.label or label_of(entry.label) in card.labels:
            firsts.setdefault(entry.label or entry.name, entry)
    if not (shown := list(firsts.values())[:_MOST_ROWS]):
        raise UserError(f"no recording has one of the labels {', '.join(label.name for label in card.labels)}")

    figure = Figure(figsize=(11, 3 * len(shown)), layout="constrained")
    extent = (0, 1000 * card.window / card.rate, 0, card.rate / 2)
    for entry, row in zip(shown, figure.subplots(len(shown), 2, squeeze=False), strict=True):
        if not len(windows := cut(read_clip(entry, label=0, rate=card.rate).samples, length=card.window)):
            raise UserError(f"{entry.name} is shorter than the network's window of {card.window / card.rate:.3g} s")
        images = network.preprocess(torch.tensor(windows[-1:]))
        named, heat = grad_cam(network, images)
        for axes, image, kind in zip(row, images[0].numpy(), network.sizes.images, strict=True):
            place = {"origin": "lower", "aspect": "auto", "extent": extent}
            axes.imshow(image**0.5, cmap="Greys", vmax=0.5, **place)
            axes.imshow(heat[0].numpy(), cmap="autumn_r", alpha=0.7 * heat[0].numpy(), **place)
            title = f"{kind.upper()} of {entry.path.name}: named {card.labels[int(named)].name}"
            axes.set_title(title, parse_math=False)
            axes.set(xlabel="ms", ylabel="Hz")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=90)
