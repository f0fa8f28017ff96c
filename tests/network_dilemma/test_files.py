"""Networks as people's files have them."""

import gzip
import warnings

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gtrl_envs
from gtrl_envs.network_dilemma.edge_list import read_edge_list
from gtrl_envs.network_dilemma.network import NetworkWarning

pytestmark = pytest.mark.filterwarnings("error")
NUMBERS = [(1, 2), (2, 3), (3, 10)]
NAMES = [("Ana María", "José"), ("José", "Ode, Bo"), ("Ode, Bo", "Zoë")]
TABLE = 'Ana María,José\nJosé,"Ode, Bo"\n"Ode, Bo",Zoë\n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="edges.csv"):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(data)
        return gtrl_envs.make_game("network_dilemma", network=str(tmp_path / name))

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
    assert read("hub 1\nhub 2\n1 2\n").labels == ("hub", "1", "2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Id,Source,Target,Weight\n7,1,2,0.5\n8,2,3,1\n9,3,10,2\n", "ignored: Id, Weight"),
        (",node1,node2\n0,1,2\n1,2,3\n2,3,10\n", "ignored: column 1"),
        ("a;b;weight\n1;2;0,5\n2;3;1\n3;10;2\n", "ignored: weight"),
        ("1 2 0,5\n2 3 1,5\n3 10 2,5\n", "ignored: column 3"),
        ("1 2 {'weight': 4, 'age': 1}\n2 3 {'weight': 1}\n3 10 {}\n", "ignored: column 3"),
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
        ("1 2\n2 3\n3 4\n4 5 6 7 8\n", "line 4 .* more columns"),
        ("Ana María José\nJosé Bo\n", "quote names that hold spaces"),
        ("id,a,b\n1,5,6\n2,6,7\n", "line 2 .* more columns"),
        ("0,1,0,0,1\n1,0,1,0,0\n0,1,0,1,0\n0,0,1,0,1\n1,0,0,1,0\n", "more columns"),
        ("source,target\n#tag,b\n", "line 2 .* may be a comment or an edge"),
        ('source,target\na,"b\nb,c\n', "line 2 .* check its quotes"),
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
            network = read_edge_list(delimiter.join(row) + "\n" for row in rows)
    except ValueError as error:
        assert str(error).startswith(("line ", "it has no edges"))
    else:
        assert 0 < network.n_edges <= len(rows)


@pytest.mark.parametrize("suffix", ["graphml", "gml", "graphml.gz", "gml.gz"])
def test_markup_keeps_order_names_and_isolated_nodes(tmp_path, suffix):
    graph = nx.Graph(NAMES[::-1])
    graph.add_node("loner")
    write = nx.write_gml if suffix.startswith("gml") else nx.write_graphml
    write(graph, path := tmp_path / f"friends.{suffix}")
    game = gtrl_envs.make_game("network_dilemma", network=path)
    assert list(game.labels) == list(graph)
    assert nx.utils.graphs_equal(game.graph, graph)
    write(nx.DiGraph(NAMES), path)
    with pytest.raises(ValueError, match="it is directed"):
        gtrl_envs.make_game("network_dilemma", network=path)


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
        ("a.txt.gz", gzip.compress(b"1 2\n" * 99)[:-9], "cannot read"),
        ("a.mtx", "3 3 2\n1 2\n2 3\n", ".mtx is not among the formats"),
    ],
)
def test_a_broken_or_foreign_file_is_refused(read, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"cannot read .*absent\.csv: No such file"):
        gtrl_envs.make_game("network_dilemma", network=tmp_path / "absent.csv")


def test_a_config_describes_the_content_and_not_the_path(read):
    first = read("1 2\n2 3\n", "a.txt").config
    assert first == read(gzip.compress(b"1,2\n2,3\n"), "B.CSV.GZ").config
    assert first.describe() != read("1 2\n1 3\n", "a.txt").config.describe()
