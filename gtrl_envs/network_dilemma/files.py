"""Networks from files. The suffix names the format, and `.gz` may follow it."""

import gzip
import zlib
from pathlib import Path
from typing import Any, TextIO
from xml.etree.ElementTree import ParseError

from gtrl_envs.network_dilemma.edge_list import read_edge_list
from gtrl_envs.network_dilemma.network import Network, warn

EDGE_LISTS = (".csv", ".tsv", ".txt", ".edges", ".edgelist", ".el", ".ncol", ".dat")
MARKUP = (".graphml", ".xml", ".gml")


def read_network(path: Path) -> Network:
    """The network in a file, or a ValueError that says what is wrong with it."""
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in ("", *EDGE_LISTS, *MARKUP):
        raise ValueError(
            f"{suffix} is not among the formats {', '.join(EDGE_LISTS + MARKUP)}; "
            "save the file as one of them, or read it with NetworkX and pass the graph"
        )
    opener: Any = gzip.open if name.endswith(".gz") else open
    try:
        if suffix in (".graphml", ".xml"):  # XML declares its own encoding
            with opener(path, "rb") as file:
                return _read_markup(file, "GraphML")
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return _read_markup(file, "GML") if suffix == ".gml" else read_edge_list(file)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None


def _read_markup(file: TextIO, form: str) -> Network:
    import networkx as nx

    try:
        graph = nx.parse_gml(file.read(), label=None) if form == "GML" else nx.read_graphml(file)
    except (nx.NetworkXError, ParseError, LookupError, AttributeError) as error:
        raise ValueError(f"it is not valid {form}: {error}") from None
    if form == "GML":
        # GML's nodes must have numbers, and may have names. Older files call a weight `value`.
        names = nx.get_node_attributes(graph, "label")
        if len(set(names.values())) == len(graph):
            graph = nx.relabel_nodes(graph, names)
        if any(value != 1 for *_, value in graph.edges(data="value", default=1)):
            warn("the network's edge values are ignored: every edge is one game")
    return Network.from_networkx(graph)
