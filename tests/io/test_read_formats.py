from datetime import date, datetime

import numpy as np
import openpyxl
import pytest
import test_read
from scipy import sparse
from scipy.io import savemat

import ironsieve as iv

read = test_read.read
codes = test_read.codes

ARFF = """% A comment
@RELATION flows
@attribute 'bytes sent' REAL
@attribute kind {'a, b', c , 'it\\'s 5%'}
@attribute seen date "d MMM yyyy"
@attribute class {ok,bad}
@data
"""
DENSE = ARFF + "1.5, 'a, b', '1 Feb 2020', ok % why\n\n?,c,?,bad\n0,'it\\'s 5%','3 Feb 2020',ok\n"
SPARSE = ARFF + "{0 1.5, 2 '1 Feb 2020'}\n\n{0 ?, 1 c, 2 ?, 3 bad}\n{1 'it\\'s 5%',2 '3 Feb 2020'}\n"
ZEEK = (
    "#separator \\x09\n#unset_field\t-\n"
    "#fields\tts\tid.orig_h\tid.resp_h\tid.resp_p\tservice\tbytes   label\n"
    '1.5\t10.0.0.1\t::1\t80\t"web\t-   Benign\n2.5\t10.0.0.2\t::1\t53\t-\t7   Malicious\n#close\tnow\n'
)
ZEEK_JSON = (
    '{"ts":1.5,"id":{"orig_h":"10.0.0.1","resp_h":"::1","resp_p":80},"service":["\\"web"],'
    '"label":"Benign"}\n'
    '{"ts":2.5,"id":{"orig_h":"10.0.0.2","resp_h":"::1","resp_p":53},"bytes":7,"label":"Malicious"}\n'
)


@pytest.mark.parametrize("content", [DENSE, SPARSE, DENSE.replace("\n", "\r\n")])
def test_arff(read, content):
    table = read(content)
    assert table.source.to_pydict() == {
        "bytes sent": [1.5, None, 0],
        "kind": ["a, b", "c", "it's 5%"],
        "seen": [datetime(2020, 2, 1), None, datetime(2020, 2, 3)],
        "class": ["ok", "bad", "ok"],
    }
    assert sparse.issparse(table.X) == (content == SPARSE)
    features = table.features
    assert (features.names, features.column(1).ordered) == (["bytes sent", "kind", "seen"], False)


def test_libsvm_stays_sparse_however_wide(read):
    table = read("# made up\n+1 1:0.5 200000:2 # first\n-1\n-1 2:1e1\n-1 2:10\n", dedupe=True)
    assert (table.X.shape, table.X.nnz, table.y.tolist()) == ((3, 200_000), 3, [1, -1, -1])
    assert table.source_columns(["x2", "x200000"]).to_pydict() == {"x2": [0, 0, 10], "x200000": [2, 0, 0]}


@pytest.mark.parametrize("content", [ZEEK, ZEEK_JSON])
def test_zeek(read, content):
    table = read(content)
    assert (table.layout, table.y.tolist(), codes(table)) == (
        "Zeek",
        ["Benign", "Malicious"],
        ("id.resp_p",),
    )
    assert table.X.to_pydict() == {"id.resp_p": [80, 53], "service": ['"web', None], "bytes": [None, 7]}


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_matlab(tmp_path, form):
    X = np.array([[0, 1.5], [2, 0], [0, 0], [2, 0]])
    savemat(tmp_path / "t.mat", {"fea": form(X), "gnd": np.array(["ok", "bad", "ok", "bad"], object)})
    table = iv.read(tmp_path / "t.mat", label="gnd", dedupe=True)
    assert (sparse.issparse(table.X), table.y.tolist()) == (form is not np.array, ["ok", "bad", "ok"])
    assert table.features.dense().matrix.tolist() == X[:3].tolist()


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Flows"],
        [],
        ["n", "rate", "born", "label"],
        [1, 0.5, date(2020, 1, 2), "a"],
        [2, "1.5", None, "b"],
    ):
        book.active.append(row)
    book.create_sheet("notes").append(["text", "more"])
    book["notes"].append([1, 2])
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(iv.InputError, match=r"'notes'.*--sheet"):
        iv.read(tmp_path / "t.xlsx")
    assert iv.read(tmp_path / "t.xlsx", sheet="Sheet").X.to_pydict() == {
        "n": [1, 2],
        "rate": [0.5, 1.5],
        "born": [date(2020, 1, 2), None],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (DENSE + "1,c\n", "Line 12 has 2 fields"),
        (DENSE + "1,c,'31 Feb 2020',ok\n", "Line 12, column 'seen'"),
        (DENSE + "oops,c,?,ok\n", "Line 12, column 'bytes sent'"),
        (SPARSE + "{9 1}\n", "Line 12: there is no attribute 9"),
        (SPARSE + "{0 1, 0 2}\n", "Line 12 gives an attribute twice"),
        (DENSE.replace("REAL", "relational"), "Line 3.*relational"),
        ("1 1:1\n\n0 2:x\n", "Line 3 is not"),
        ("1 1:1\n0 2:1 2:1\n", "Line 2 gives an index twice"),
        ("1 99999999999:1\n", "past the limit"),
        (ZEEK + "1\t2\n", "Line 7 has 2 fields"),
        (ZEEK + "#fields\tts\n", "Line 7 starts a log with other fields"),
        (ZEEK_JSON + '{"ts":', "Line 3 is not one whole JSON"),
        (b"MATLAB 5.0 and no more", "MATLAB"),
    ],
)
def test_bad_files_name_the_line(read, content, cause):
    with pytest.raises(iv.InputError, match=cause):
        read(content)
