"""How the cards of older model files become today's. A format's values stand here for good, whatever the defaults."""

from typing import Any

import msgspec

from models.card import Card

FORMAT_VERSION = 3
READABLE_VERSIONS = (2, 3)

Fields = dict[str, Any]


def decode_card(text: bytes, *, version: int) -> Card:
    """The card in a file of one of `READABLE_VERSIONS`."""
    fields = msgspec.json.decode(text)
    if version == 2:
        for section, constants in _implied_by_format_2(fields):
            section.update(constants)
    return msgspec.convert(fields, Card)


def identity_of(card: Card) -> bytes:
    """The card without the constants that format 2 implies, so that a migrated model keeps its digest."""
    fields = msgspec.to_builtins(card)
    for section, constants in _implied_by_format_2(fields):
        for name, value in constants.items():
            if section[name] == value:
                del section[name]
    return msgspec.json.encode(fields)


def _implied_by_format_2(card: Fields) -> list[tuple[Fields, Fields]]:
    """Sections of the card, each with the constants that format 2 did not store in it."""
    lowpass = {"zero_crossings": 10, "kaiser_beta": 6.0}
    fingerprint = {
        "samples_in_band": 32,
        "fewest_bands": 48,
        "most_bands": 128,
        "top": 0.8,
        "floor": 1e-5,
        "order_power": 0.5,
    }
    sections: list[tuple[Fields, Fields]] = [(card, {"lowpass": lowpass, "fingerprint": fingerprint})]
    if card["sizes"]["architecture"] == "rtfanet":
        sections.append((card["sizes"], {"gaussian_width": 0.32, "silence": 1e-4}))
    return sections
