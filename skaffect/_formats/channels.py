"""What ``channels=`` means, for every reader and loader."""

from collections.abc import Mapping, Sequence

Channels = str | Sequence[str] | None


def select_channels(
    channels: Channels, kinds: Mapping[str, str], default: Sequence[str]
) -> list[str]:
    """Return the names that `channels` asks for by name or kind, in the order of `kinds`."""
    if channels is None:
        return list(default)
    asked = [channels] if isinstance(channels, str) else list(channels)
    words = {str(word).lower() for word in asked}
    if not words or words - {*kinds, *kinds.values()}:
        raise ValueError(
            f"Expected channels among the names {list(kinds)} or the kinds "
            f"{list(dict.fromkeys(kinds.values()))}, got {asked}."
        )
    return [name for name, kind in kinds.items() if name in words or kind in words]
