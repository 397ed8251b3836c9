import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import symid
from symid import Model, ModelError

PATHS = [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
ERRORS = [[0, 0, 0], [0, 0, 1], [0, 1, 0]]
NAMES = ["z", "x", "y"]
NAMED, NUMBERED = symid.parse("z -> x -> y; x <-> y"), symid.parse("1 -> 2 -> 3; 2 <-> 3")


@pytest.mark.parametrize("kind", [list, np.array, lambda m: np.array(m, dtype=bool), scipy.sparse.csr_array])
def test_mixed_graphs(kind):
    assert Model.from_matrices(kind(PATHS), kind(ERRORS)) == NUMBERED
    assert Model.from_matrices(kind(PATHS), kind(np.triu(ERRORS)), names=NAMES) == NAMED


def test_data_frames_are_matched_by_label():
    paths, errors = (pd.DataFrame(m, index=NAMES, columns=NAMES) for m in (PATHS, ERRORS))
    assert Model.from_matrices(paths[["y", "z", "x"]], errors.loc[["x", "y", "z"]]) == NAMED
    assert Model.from_matrices(pd.DataFrame(PATHS, columns=NAMES), ERRORS) == NAMED


@pytest.mark.parametrize("options", [{"latent": [3]}, {"observed": [1, 2]}, {"observed": [1, 2], "latent": 3}])
def test_latent_digraphs(options):
    assert Model.from_matrices([[0, 1, 0], [0, 0, 0], [1, 1, 0]], **options) == symid.parse("1 -> 2; 3 -> {1 2}; 3 [l]")


@pytest.mark.parametrize(
    ("matrices", "options", "message"),
    [
        ([[[0, 1], [0]]], {}, "square"),
        ([[[0, 1, 0], [0, 0, 1]]], {}, "square"),
        ([None], {}, "square"),
        ([[[0, 0.5], [0, 0]]], {}, "0.5 in row 1, column 2"),
        ([[[0, np.nan], [0, 0]]], {}, "nan in row 1"),
        ([[[1, 0], [0, 0]]], {}, "1 -> 1 is a self-loop"),
        ([ERRORS, PATHS], {}, "L comes first"),
        ([PATHS, [[0]]], {}, "O has 1"),
        ([PATHS], {"latent": [0]}, "numbered 1 to 3"),
        ([PATHS], {"names": NAMES, "latent": [2]}, "names"),
        ([PATHS], {"names": ["a", "a", "b"]}, "two rows"),
        ([PATHS], {"observed": [2, 3], "latent": [1]}, "latent alone"),
    ],
)
def test_bad_matrices(matrices, options, message):
    with pytest.raises(ModelError, match=message):
        Model.from_matrices(*matrices, **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 1 0\n0 0 1\n0 0 0\n\n0 0 0\n0 0 1\n0 1 0", NUMBERED),
        ("L\n  [,1] [,2] [,3]\n[1,] 0 1 0\n[2,] 0 0 1\n[3,] 0 0 0\nO\n0 0 0\n0 0 1\n0 1 0", NUMBERED),
        ('"","z","x","y"\r\n"1",0,1,0\r\n"2",0,0,1\r\n"3",0,0,0\r\n"","z","x","y"\n1,0,0,0\n2,0,0,1\n3,0,1,0', NAMED),
        ("My graph;;;\n;;;\n;z;x;y\nz;0;1,0;0\n;;;\nx;0;0;1\ny;0;0;0\n\nz;0;0;0\nx;0;0;1\ny;0;1;0", NAMED),
        ("O\nz\tx\ty\n0\t0\t0\n0\t0\t1\n0\t1\t0\nL\nz\tx\ty\nFALSE\tTRUE\tFALSE\n0\t0\t1\n0\t0\t0", NAMED),
        ('"z" "x" "y"\n"z" 0 1 0\n"x" 0 0 1\n"y" 0 0 0\nlatent: x', symid.parse("z -> x -> y; x [l]")),
        (",0,1\n0,0,1\n1,0,0", symid.parse("0 -> 1")),
        (",,X,,test.score\n,x,0,,1\n,test score,0,,0", symid.parse('x -> "test score"')),
        ("latent,1,\n0,1,1\n0,0,0\n0,0,0", symid.parse("1 -> {2 3}; 1 [l]")),
        (",0,1,2\n0,0,1,0\n1,0,0,1\n2,0,0,0", symid.parse("0 -> 1 -> 2")),
        ("Study 1\nTwo more words\n0,1,0\n0,0,1\n0,0,0", symid.parse("1 -> 2 -> 3")),
    ],
)
def test_matrix_files(text, expected):
    assert symid.parse(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n0,1\n0,0\nb is hidden", "latent: h1 h2"),
        ("0,1,0\n0,0\n0,0,0", "line 2"),
        ("0,1,0\n0,0,1", "square"),
        ("a,b,c\n0,1,0\n0,NA,1\n0,0,0", "line 3: .*not 'NA'"),
        (",a,b,c\na,,1,0\nb,0,,1\nc,0,0,", "square"),
        ("a,b,c\n0,1,0\n0,0,1", "different names"),
        ("a,b\n0,1,0\n0,0,1\n0,0,0", "2 names for 3 columns"),
        ("a,b\n0,1\n0,0\nlatent: c", "no node 'c'"),
    ],
)
def test_bad_matrix_files(text, message):
    with pytest.raises(ModelError, match=message):
        symid.parse(text)


def test_networkx_graphs():
    chain = nx.DiGraph([("z", "x"), ("x", "y", {"weight": 3})])
    assert Model.from_networkx(chain, [("x", "y")]) == Model.from_networkx(chain, nx.Graph([("y", "x")])) == NAMED
    both = nx.MultiDiGraph([(1, 2), (2, 3), (2, 3, {"bidirected": True})])
    assert Model.from_networkx(both) == NUMBERED
    factor = nx.DiGraph([("f", "a", {"coefficient": 1}), ("f", "b", {"coefficient": "k"})])
    assert Model.from_networkx(factor, latent="f").parameters == ("k", "a <-> a", "b <-> b", "f <-> f")
    nx.set_node_attributes(factor, {"f": "true", "a": "false"}, "latent")
    assert Model.from_networkx(factor).latent == ("f",)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.Graph([("a", "b")]), "a -- b is an undirected edge"),
        (nx.DiGraph([("a", "a")]), "self-loop"),
        (nx.DiGraph([(1, "1")]), "same name"),
        (nx.DiGraph([("a", "b", {"coefficient": [1]})]), "number"),
        ([("a", "b")], "NetworkX"),
    ],
)
def test_bad_networkx_graphs(graph, message):
    with pytest.raises(ModelError, match=message):
        Model.from_networkx(graph)
