"""Networks as people's files have them."""

import gzip
import json
import warnings
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gtrl_envs
from gtrl_envs.network_dilemma.files import read_table
from gtrl_envs.network_dilemma.network import NetworkWarning

pytestmark = pytest.mark.filterwarnings("error")
NUMBERS = [(1, 2), (2, 3), (3, 10)]
NAMES = [("Ana María", "José"), ("José", "Ode, Bo"), ("Ode, Bo", "Zoë")]
SAMPLES = Path(__file__).parents[1] / "data" / "network_dilemma"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text("utf-8"))
BANNER = "%%MatrixMarket matrix coordinate pattern general\n"
TABLE = 'Ana María,José\nJosé,"Ode, Bo"\n"Ode, Bo",Zoë\n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="edges.csv", **parameters):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(data)
        return gtrl_envs.make_game("network_dilemma", network=str(tmp_path / name), **parameters)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3\n3 10",
        "# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t1\n2\t3\n3\t2\n3\t10\n10\t3\n",
        "% sym unweighted\n  1   2 \n\n2\t3 # a remark\n#7 8\n3 10\n",
        "1 2 {}\n2 3 {}\n3 10 {}\n",
        "left,right\r\n1,2\r\n2,3\r\n3,10\r\n",
        "My little network\nleft right\n1 2\n2 3\n3 10\n",
        "sep=;\nFriends;\n;\nwer;wen\n1;2\n;\n2;3\n3;10\n;\n",
        "source,target\n1.0,2\n2.0,3\nsource,target\n3.0,10\n",
        "1.000e+00 2.000e+00\n2.000e+00 3.000e+00\n3.000e+00 1.000e+01\n",
        "Target,Source\n2,1\n3,2\n10,3\n",
        "1,2,,\n2,3,,\n3,10,,\n",
    ],
)
def test_numbered_nodes(read, text):
    assert list(read(text).graph.edges) == NUMBERS


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        f"\ufeffSource,Target\n{TABLE}",
        f"Person 1,Person 2\n{TABLE}",
        f"Who knows whom, 2024\nExported,Monday\n\nfrom_id,to_id\n{TABLE},\n",
        '\ufeff"from";"to"\r\nAna María;José\r\n;\r\nJosé;Ode, Bo\r\n"Ode, Bo"; Zoë \r\n',
        "Ana\u00a0María\tJose\u0301\nJosé\tOde, Bo\nOde, Bo\tZoë\n",
        '"Ana María" José\nJosé "Ode, Bo"\n"Ode, Bo" Zoë\n',
    ],
)
def test_named_nodes(read, text):
    assert list(read(text).graph.edges) == NAMES


def test_nodes_that_sound_like_a_header_stay_nodes(read):
    assert read("node1,node2\nnode2,node3\n").labels == ("node1", "node2", "node3")
    assert read("v1,v2\nv2,v3\n").labels == ("v1", "v2", "v3")
    assert read("i,j\nj,k\n").labels == ("i", "j", "k")
    assert read("hub 1\nhub 2\n1 2\n").labels == ("hub", "1", "2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Id,Source,Target,Weight\n7,1,2,0.5\n8,2,3,1\n9,3,10,2\n", "ignored: Id, Weight"),
        (",node1,node2\n0,1,2\n1,2,3\n2,3,10\n", "ignored: column 0"),
        ("a;b;weight\n1;2;0,5\n2;3;1\n3;10;2\n", "ignored: weight"),
        ("1 2 0,5\n2 3 1,5\n3 10 2,5\n", "ignored: column 2"),
        ("1 2 {'weight': 4, 'age': 1}\n2 3 {'weight': 1}\n3 10 {}\n", "ignored: column 2"),
        ("1 2\n2 1\n2 3\n3 10\n", "looks directed"),
        ("# Directed graph\n1 2\n2 3\n3 10\n", "looks directed"),
        ("1 2\n2 2\n2 3\n3 10\n", "self-loops"),
    ],
)
def test_what_the_game_leaves_out_is_announced(read, text, message):
    with pytest.warns(NetworkWarning, match=message):
        assert list(read(text).graph.edges) == NUMBERS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"Qui,Ami\n{TABLE}", r"line 1 \(Qui \| Ami\) may be a header or an edge.*source and t"),
        ("Qui,Ami\n", "line 1 .* may be a header"),
        (f"Zoë,José\nsource,target\n{TABLE}", "line 1 .* may be a title or an edge"),
        ("5 4\n1 2\n2 3\n3 4\n4 0\n", "line 1 .* may count the nodes and edges"),
        ("1,2\n2,3\n3,1\nTotal,3\n", "line 4 .*'Total', unlike the rest"),
        (f"{TABLE}Total,3\n", "line 4 .*'3', unlike the rest"),
        ("1,2\n2,NA\n3,NA\n1,3\n4,1\n4,2\n", "line 2 .*'NA', unlike the rest"),
        ("1,2\n\n3\n2,4\n", "line 3 .* does not name two nodes"),
        ("1 2\n2 3\n3 4\n4 5 6 7 8\n", "line 4 .* 5 columns, not 2"),
        ("Ana María José\nJosé Bo\n", "quote names that hold spaces"),
        ("id,a,b\n1,5,6\n2,6,7\n", "line 2 .* more columns"),
        ("0,1,0,0,1\n1,0,1,0,0\n0,1,0,1,0\n0,0,1,0,1\n", "matrix needs the same nodes"),
        ("1 1 2\n2 2 3\n3 1 3\n4 3 4\n", "more columns"),
        ("source,target,weight\na,b,1\nb,c,0\n", r"line 3 .* columns=\(0, 1, 2\)"),
        ("% bip unweighted\n1 1\n1 2\n", r"call the file out\.NAME"),
        ("source,target\n#tag,b\n", "line 2 .* may be a comment or an edge"),
        ('source,target\na,"b\nb,c\n', "line 2 .* check its quotes"),
        ("from,to\nAna,Bo\nBo,Cy\nCy,bo\n", "line 4 .*'bo', which may be 'Bo'"),
        ("1;2\n2;1.000\n", "'1.000' is ambiguous"),
        ("1,2\n02,3\n", "'02' and '2' may be one node or two"),
        ("source,target\n", "no edges"),
        ("", "no edges"),
        (TABLE.encode("cp1252"), "save it as UTF-8"),
        (TABLE.encode("utf-16"), "save it as UTF-8"),
        ("1,2\n".encode("utf-16-le"), "save it as UTF-8"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


CELLS = st.sampled_from(
    ["1", "2", "3.0", "a", "b", "source", "target", "node1", "node2", "", '"', "#"]
)


@settings(max_examples=500)
@given(st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=6), st.sampled_from(" \t,;"))
def test_any_table_is_read_or_refused_in_our_own_words(rows, delimiter):
    try:
        with warnings.catch_warnings(action="ignore", category=NetworkWarning):
            network = read_table(delimiter.join(row) + "\n" for row in rows)
    except ValueError as error:
        assert str(error).startswith(("line ", "it has no edges"))
    else:
        assert 0 < network.n_edges <= len(rows)


@pytest.mark.parametrize("suffix", ["graphml", "gml", "gexf", "graphml.gz", "gml.gz"])
def test_markup_keeps_order_names_and_isolated_nodes(tmp_path, suffix):
    graph = nx.Graph(NAMES[::-1])
    graph.add_node("loner")
    write = getattr(nx, f"write_{suffix.removesuffix('.gz')}")
    write(graph, path := tmp_path / f"friends.{suffix}")
    game = gtrl_envs.make_game("network_dilemma", network=path)
    assert list(game.labels) == list(graph)
    assert nx.utils.graphs_equal(game.graph, graph)
    write(nx.DiGraph(NAMES), path)
    with pytest.warns(NetworkWarning, match="looks directed"):
        assert list(gtrl_envs.make_game("network_dilemma", network=path).graph.edges) == NAMES


def test_gml_may_lack_labels_or_hold_raw_accents(read):
    gml = "graph [ node [ id 4 {} ] node [ id 7 {} ] edge [ source 4 target 7 ] ]"
    assert read(gml.format("", ""), "a.gml").labels == (4, 7)
    assert read(gml.format('label "Zoë"', 'label "Bo"'), "a.gml").labels == ("Zoë", "Bo")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.graphml", "<graphml", "not valid GraphML"),
        ("a.gml", "graph [ node [", "not valid GML"),
        ("a.txt.gz", "1 2\n", "cannot read"),
        ("a.txt.gz", gzip.compress(b"1 2\n" * 99, mtime=0)[:-9], "cannot read"),
        ("a.dot", "graph { a -- b }", ".dot is not among the formats"),
        ("a.gexf", "<gexf/>", "not valid GEXF"),
        ("a.mtx", "3 3 2\n1 2\n2 3\n", "not valid Matrix Market"),
        ("a.mtx", f"{BANNER}2 3 1\n1 3\n", "2 by 3"),
        ("a.mtx", f"{BANNER}9000000000 9000000000 1\n1 3\n", "the limits are"),
        ("a.net", '*Vertices 3\n1 "a"\n', "ends too soon"),
        ("a.net", '*Vertices 3\n1 "a"\n2 "a"\n3 "b"\n*Edges\n1 3\n', "a name of its own"),
        ("a.net", '*Vertices 2\n1 "a"\n2 "b"\n*Edges\n1 3\n', "pairs of those numbers"),
        ("a.net", '*Vertices 2\n1 "a"\n2 "b"\n*Edgeslist\n1 2\n', "one edge a line"),
        ("a.adjlist", "a: b, c\nb: c\n", "only names"),
        ("out.friends", "1 2\n", "KONECT's files begin"),
        ("a.adjlist", "a 2\nb {}\nc {}\n", "only names"),
        ("a.net", "*Vertices 3\n*Edges\n1 3\n", "must list every node"),
        ("a.txt", "(0, 1)\n(0, 2)\n(1, 2)\n", "in brackets"),
    ],
)
def test_a_broken_or_foreign_file_is_refused(read, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_kind_of_file_is_read_or_asks_for_a_remedy_that_works(read, name):
    expected, content = EXPECTED[name], (SAMPLES / name).read_bytes()
    if "asks" in expected:
        with pytest.raises(ValueError, match=expected["asks"]):
            read(content, name)
    if "columns" in expected or "name" in expected or "asks" not in expected:
        with warnings.catch_warnings(action="ignore", category=NetworkWarning):
            graph = read(content, expected.get("name", name), columns=expected.get("columns")).graph
        assert (len(graph), len(graph.edges)) == (expected["nodes"], expected["edges"])


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("20 1 2\n20 2 3\n40 3 10\n60 1 2\n", (1, 2)),
        ("when who whom\n20 1 2\n20 2 3\n40 3 10\n", (1, 2)),
        ("A title\nwhom,when,who\n2,0,1\n3,0,2\n10,5,3\n", ("who", "whom")),
        ("1 2 1\n1 3 0\n2 3 2.5\n2 10 0.0\n3 10 1\n", (0, 1, 2)),
        ("a,b,met\n1,2,TRUE\n1,3,FALSE\n2,3,TRUE\n3,10,TRUE\n", ("a", "b", "met")),
        ("1 2 0\n2 3 0\n3 10 1\n", (0, 1)),
    ],
)
def test_columns_say_where_the_edges_are(read, text, columns):
    game = read(text, columns=columns)
    assert list(game.graph.edges) == NUMBERS
    assert game.config.replace(b=1.5) == read("1 2\n2 3\n3 10\n", b=1.5).config


@pytest.mark.parametrize(
    ("name", "text", "columns", "message"),
    [
        ("a.txt", "1 2\n2 3\n", (1, 2), "no column 2"),
        ("a.txt", "1 2\n2 3\n", ("who", "whom"), "no header with the columns"),
        ("a.txt", "1 2 x\n2 3 y\n", (0, 1, 2), "line 1 .* needs a number"),
        ("a.txt", "1 2\n2 3\n", (1, 1), "columns must be two or three different"),
        ("a.txt", "1 2\n2 3\n", (0, "b"), "columns must be"),
        ("a.adjlist", "1 2\n2 3\n", (0, 1), "columns has no effect"),
    ],
)
def test_columns_that_do_not_fit_are_refused(read, name, text, columns, message):
    with pytest.raises(ValueError, match=message):
        read(text, name, columns=columns)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("0 1 0\n1 0 1\n0 1 0\n", (0, 1, 2)),
        ("a,b,c\n0,1,0\n1,0,1\n0,1,0\n", ("a", "b", "c")),
        ("Ties\nname;a;b;c\na;;1;\nb;1;;1\nc;;1;\n", ("a", "b", "c")),
        ('"a" "b" "c"\n"a" 0 1 0\n"b" 1 0 1\n"c" 0 1 0\n', ("a", "b", "c")),
        (",0,1,2\n0,0.0,1.0,0.0\n1,1.0,0.0,1.0\n2,0.0,1.0,0.0\n", (0, 1, 2)),
    ],
)
def test_adjacency_matrices(read, text, labels):
    game = read(text)
    assert (game.labels, game.network.edges().tolist()) == (labels, [[0, 1], [1, 2]])


def test_with_columns_names_are_taken_as_they_are(read):
    assert read("Al,Bo\nBo,bo\n", columns=(0, 1)).labels == ("Al", "Bo", "bo")


def test_a_matrix_longer_than_the_sample(read):
    rows = nx.to_numpy_array(nx.path_graph(600), dtype=int).astype(str)
    assert list(read("\n".join(map(",".join, rows))).graph.edges) == list(nx.path_graph(600).edges)


def test_konects_two_kinds_of_node_stay_apart(read):
    graph = read("% bip unweighted\n1 1\n2 1\n2 2\n", "out.clubs").graph
    assert list(graph.edges) == [(1, 3), (2, 3), (2, 4)]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"cannot read .*absent\.csv: No such file"):
        gtrl_envs.make_game("network_dilemma", network=tmp_path / "absent.csv")


def test_a_config_describes_the_content_and_not_the_path(read):
    first = read("1 2\n2 3\n", "a.txt").config
    assert first == read(gzip.compress(b"1,2\n2,3\n"), "B.CSV.GZ").config
    assert first.describe() != read("1 2\n1 3\n", "a.txt").config.describe()


@pytest.mark.parametrize(
    "text",
    [
        f"0,1\n{TABLE}",
        ',0,1\n0,Ana María,José\n1,José,"Ode, Bo"\n2,"Ode, Bo",Zoë\n',
        '"V1" "V2"\n"1" "Ana María" "José"\n"2" "José" "Ode, Bo"\n"3" "Ode, Bo" "Zoë"\n',
    ],
    ids=["pandas", "pandas with its index", "R's write.table"],
)
def test_headers_that_programs_make_up(read, text):
    with warnings.catch_warnings(action="ignore", category=NetworkWarning):  # of the index
        assert list(read(text).graph.edges) == NAMES


def test_a_matrix_from_r(read):
    text = '"","V1","V2","V3"\n"1",0,1,0\n"2",1,0,1\n"3",0,1,0\n'
    assert list(read(text).graph.edges) == [(1, 2), (2, 3)]


def test_a_first_edge_that_may_be_pandas_header_is_named(read):
    with pytest.warns(NetworkWarning, match="if it is a header"):
        read("0,1\n1,2\n1,3\n")


def test_a_ring_is_not_taken_for_numbered_rows(read):
    assert list(read("source,target\n1,2,\n2,3,\n3,10,\n").graph.edges) == NUMBERS
    with pytest.raises(ValueError, match="3 columns, not 2"):
        read("source,target\n1,2,5\n2,3,7\n3,1,5\n")
