"""Networks from files. The suffix names the format, and `.gz` may follow it."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np

from gtrl_envs.network_dilemma.edge_list import read_edge_list
from gtrl_envs.network_dilemma.matrix import MAX_SIDE, from_entries, read_matrix
from gtrl_envs.network_dilemma.network import ONE_WAY, Columns, Network, check_extent, warn
from gtrl_envs.network_dilemma.rows import SAMPLE, delimiter_of, is_comment, labels_of, split, tidy

TABLES = (".csv", ".tsv", ".txt", ".edges", ".edgelist", ".el", ".ncol", ".dat")
#: How other formats begin, which would be misread as tables, and the names that they need.
SIGNS = {
    r"graph\s*\[": "NAME.gml",
    r"<graphml\b": "NAME.graphml",
    r"<gexf\b": "NAME.gexf",
    r"\*vertices\b": "NAME.net",
    r"%+MatrixMarket\b": "NAME.mtx",
    r"% bip \w+$": "out.NAME",
}


def read_network(path: Path, columns: Columns | None = None) -> Network:
    """The network in a file, or a ValueError that says what is wrong with it."""
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    reader = READERS.get(suffix)
    if reader is None and suffix not in ("", *TABLES):
        if not name.startswith("out."):
            raise ValueError(
                f"{suffix} is not among the formats {', '.join([*TABLES, *READERS])}; "
                "save the file as one of them, or read it with NetworkX and pass the graph"
            )
        reader = _konect
    opener: Any = gzip.open if name.endswith(".gz") else open
    try:
        with opener(path, "rb") as file:
            return reader(file) if reader else read_table(_text(file), columns)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None


def read_table(file: Iterable[str], columns: Columns | None = None) -> Network:
    """An adjacency matrix or else, as always when there are `columns`, an edge list."""
    lines = iter(file)
    head = list(islice(lines, SAMPLE))
    if any("\0" in line for line in head):
        raise ValueError("it is not UTF-8 text; save it as UTF-8")
    for sign, name in SIGNS.items():
        if re.search(rf"^[ \t]*{sign}", "".join(head), re.I | re.M):
            raise ValueError(f"it is not a table but another format; call the file {name}")
    delimiter = delimiter_of(head)
    rows = split(chain(head, lines), delimiter)
    sample = list(islice(rows, SAMPLE))
    if (width := max((len(row.cells) for row in sample), default=0)) > MAX_SIDE + 1:
        raise ValueError(f"it has {width:,} columns, past the limit of {MAX_SIDE:,}; use .mtx")
    sample += islice(rows, width)  # enough for all of a matrix
    if not columns and (network := read_matrix(sample)):
        return network
    directed = any(re.match(r"[#%].*\b(directed|asym)\b", line, re.I) for line in head)
    network = read_edge_list(sample, rows, columns, spaced=delimiter == " ", directed=directed)
    network.columns = columns
    return network


def _text(file: BinaryIO) -> Iterator[str]:
    with io.TextIOWrapper(file, "utf-8-sig") as text:
        yield from text


def _statements(file: BinaryIO) -> list[str]:
    """The lines that are neither empty nor comments, each with single spaces."""
    return [" ".join(line.split()) for line in _text(file) if line.strip() and not is_comment(line)]


@contextmanager
def _parsing(form: str) -> Iterator[None]:
    """The libraries' parsers meet a broken file with errors of every kind."""
    try:
        yield
    except (UnicodeDecodeError, OSError, EOFError, zlib.error, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"it is not valid {form}: {str(error) or 'it ends too soon'}") from None


def _from_graph(graph: Any) -> Network:
    if graph.is_directed():
        if not all(graph.has_edge(head, tail) for tail, head in graph.edges()):
            warn(ONE_WAY)
        graph = graph.to_undirected()
    return Network.from_networkx(graph)


def _labelled(graph: Any) -> Any:
    """GML's and GEXF's nodes must have ids, and may have names."""
    import networkx as nx

    names = nx.get_node_attributes(graph, "label")
    return (
        nx.relabel_nodes(graph, names) if len({*names.values()} - {None}) == len(graph) else graph
    )


def _graphml(file: BinaryIO) -> Network:
    import networkx as nx

    with _parsing("GraphML"):  # NetworkX would take " true " for no truth value
        graph = nx.parse_graphml(ElementTree.canonicalize(from_file=file, strip_text=True))
    return _from_graph(graph)


def _gexf(file: BinaryIO) -> Network:
    import networkx as nx

    with _parsing("GEXF"):
        graph = _labelled(nx.read_gexf(file))
    return _from_graph(graph)


def _gml(file: BinaryIO) -> Network:
    import networkx as nx

    # NetworkX refuses a repeated edge unless the file announces one.
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", "".join(_text(file)), count=1)
    with _parsing("GML"):
        graph = _labelled(nx.parse_gml(text, label=None))
    if any(value != 1 for *_, value in graph.edges(data="value", default=1)):
        warn("the network's edge values are ignored: every edge is one game")
    return _from_graph(graph)


def _pajek(file: BinaryIO) -> Network:
    import networkx as nx

    lines = _statements(file)
    with _parsing("Pajek"):
        if lists := [line for line in lines if re.match(r"\*\w+list", line, re.I)]:
            raise ValueError(f"NetworkX cannot read {lists[0]}; save one edge a line")
        listed = not re.search(r"^\*vertices.*\n\*", "\n".join(lines), re.I | re.M)
        graph = nx.parse_pajek(lines if listed else [])
        # NetworkX would merge namesakes, and make a node of any word that it does not know.
        ids = [number for _, number in graph.nodes(data="id")]
        if not ids or set(ids) != {str(k + 1) for k in range(len(ids))}:
            raise ValueError(
                "*Vertices must list every node, each with its number and a name of its own, "
                "and all lines below *Edges or *Arcs must be pairs of those numbers"
            )
    return _from_graph(graph)


def _adjacency_list(file: BinaryIO) -> Network:
    import networkx as nx

    lines = _statements(file)
    if marked := next((line for line in lines if re.search(r'[,;"{]|: ', line.split("#")[0])), ""):
        raise ValueError(f"{marked[:60]!r} must be only names, with spaces between them")
    graph = nx.parse_adjlist(lines, nodetype=tidy)
    labels = dict(zip(graph, labels_of(list(graph)), strict=True))
    return _from_graph(nx.relabel_nodes(graph, labels))


def _matrix_market(file: BinaryIO) -> Network:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    data = "".join(f"{' '.join(line.split())}\n" for line in _text(file) if line.strip()).encode()
    with _parsing("Matrix Market"):
        n, n_columns, n_entries, *_ = mminfo(io.BytesIO(data))
    if n != n_columns:
        raise ValueError(f"its matrix is {n:,} by {n_columns:,}, but a network's is square")
    check_extent(n, n_entries // 2)
    with _parsing("Matrix Market"):
        matrix = coo_array(mmread(io.BytesIO(data)))
    arcs = np.transpose(matrix.nonzero()).astype(np.int64)
    return from_entries(range(1, n + 1), arcs, weighted=not np.isin(matrix.data, (0, 1)).all())


def _konect(file: BinaryIO) -> Network:
    """The first line says whether edges are directed, and whether they join two kinds of node."""
    lines = [line for line in _text(file) if line.strip()]
    if not (kind := re.match(r"\s*%\s*(sym|asym|bip)\b\s*(\w*)", "".join(lines[:1]))):
        raise ValueError("KONECT's files begin with % sym, % asym or % bip; call others NAME.txt")
    if all(map(is_comment, lines)):
        raise ValueError("it has no edges")
    with _parsing("KONECT"):
        pairs = np.loadtxt(lines, np.int64, comments=["%", "#"], usecols=(0, 1), ndmin=2)
    if kind[1] == "bip":  # each kind is numbered from 1
        pairs[:, 1] += pairs[:, 0].max()
    if kind[2] != "unweighted":
        warn("the network's weights and times are ignored: every edge is one game")
    numbers, arcs = np.unique(pairs, return_inverse=True)
    return Network.from_arcs(numbers.tolist(), arcs.reshape(-1, 2), directed=kind[1] == "asym")


READERS: dict[str, Callable[[BinaryIO], Network]] = {
    ".graphml": _graphml,
    ".xml": _graphml,
    ".gexf": _gexf,
    ".gml": _gml,
    ".net": _pajek,
    ".adjlist": _adjacency_list,
    ".mtx": _matrix_market,
}
