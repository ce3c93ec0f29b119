"""The options inside a mapping, under the names that scikit-learn gives to nested parameters."""

from collections import Counter, defaultdict
from typing import Any

from prpy.algebra.calls import Configurable
from prpy.algebra.mapping import Chain, Composite, Mapping, Stack, Trained, chain, parallel, stacked


def _parts(mapping: Any) -> dict[str, Any]:
    """A routine's options, or the stages or members by name. Those that share a name are numbered from 1."""
    if isinstance(mapping, Configurable) and isinstance(mapping, Mapping):
        return dict(mapping.options)
    if not isinstance(mapping, Composite) or (isinstance(mapping, Trained) and mapping.origin):
        return {}
    names = [_name(part) for part in mapping.parts]
    totals = Counter(names)
    numbered = [name if totals[name] == 1 else f"{name}-{names[: i + 1].count(name)}" for i, name in enumerate(names)]
    return dict(zip(numbered, mapping.parts, strict=True))


def _name(part: Mapping[Any]) -> str:
    if isinstance(part, Composite):
        return "stack" if isinstance(part, Stack) else "chain"
    return getattr(part, "__name__", "trained")


def parameters(mapping: Any) -> dict[str, Any]:
    """All its options, however deep: `k` for `knnc`, but `knnc__k` for `pcam * knnc`."""
    found = {}
    for name, part in _parts(mapping).items():
        found[name] = part
        found |= {f"{name}__{inner}": value for inner, value in parameters(part).items()}
    return found


def with_parameters(mapping: Any, changes: dict[str, Any]) -> Any:
    """The mapping with some of its `parameters` changed."""
    parts = _parts(mapping)
    nested: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    changed = {}
    for path, value in changes.items():
        name, _, inner = path.partition("__")
        if name not in parts:
            raise ValueError(
                f"{mapping!r} has no parameter {path!r}. It has {', '.join(parameters(mapping)) or 'none'}."
            )
        if inner:
            nested[name][inner] = value
        else:
            changed[name] = value
    changed |= {name: with_parameters((parts | changed)[name], inner) for name, inner in nested.items()}
    if isinstance(mapping, Configurable):
        return mapping.with_options(**changed)
    members = (parts | changed).values()
    if isinstance(mapping, Chain):
        return chain(*members)
    return stacked(members) if mapping.sizes is None else parallel(members, mapping.sizes)
